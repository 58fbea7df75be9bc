import { wrongType } from './check.js'
import {
  decode,
  encodeFlat,
  encodeKey,
  FLAT_NUMBER,
  FlatSource,
  NATIVE,
  registerNative,
} from './codec/index.js'
import { native } from './native.js'

const KIND = 1
/** What `sharedMapGet` writes ahead of a value. */
const VERSION_BYTES = 8
/** The version of a key that has no value. */
const ABSENT = 0
/** Values up to this size are read into one buffer that the thread keeps. */
const KEPT_BYTES = 64 * 1024

type Key = string | number

let kept: FlatSource | undefined
/** The version of the value that `read` last returned. */
let version = ABSENT
/** The id that the constructor opens, in place of a new map. */
let reviving: number | undefined
/** The `update`s whose functions are running on this thread. */
const updates: { id: number; key: Key }[] = []

registerNative(KIND, (id) => {
  const known = native.sharedMapObject(id)
  if (known !== null) return known
  try {
    reviving = id
    return new SharedMap()
  } finally {
    reviving = undefined
  }
})

/**
 * A map that all threads share. In any value that wakepool sends, it arrives as the same map.
 * Each operation is synchronous and atomic. Values are copied in and out, as arguments are.
 *
 * @example
 * const counts = new SharedMap<string, number>()
 * await pool.run('countWords', [text, counts]) // calls counts.add(word, 1)
 * counts.get('tea')
 */
export class SharedMap<K extends string | number = string | number, V = unknown> {
  readonly #id: number = native.sharedMapOpen(this, reviving)

  constructor(entries?: Iterable<readonly [K, V]> | null) {
    if (entries === undefined || entries === null) return
    if (typeof entries[Symbol.iterator] !== 'function') {
      throw wrongType('entries', 'an iterable of [key, value] pairs', entries)
    }
    for (const entry of entries) {
      if (Object(entry) !== entry) throw wrongType('Each entry', 'a [key, value] pair', entry)
      this.set(entry[0], entry[1])
    }
  }

  get size(): number {
    return native.sharedMapSize(this.#id)
  }

  /** A copy of the key's value. Changing it does not change the map. */
  get(key: K): V | undefined {
    return read(this.#id, checkKey(key)) as V | undefined
  }

  has(key: K): boolean {
    const { buffer, length } = encodeKey(checkKey(key))
    return native.sharedMapHas(this.#id, buffer, length)
  }

  /** Stores a copy of the value. Throws a `DataCloneError` if it cannot be stored. */
  set(key: K, value: V): this {
    checkWrite(this.#id, checkKey(key))
    this.#write(key, value, undefined)
    return this
  }

  delete(key: K): boolean {
    checkWrite(this.#id, checkKey(key))
    const { buffer, length } = encodeKey(key)
    return native.sharedMapDelete(this.#id, buffer, length)
  }

  /** Removes every entry, and frees their memory at once. */
  clear(): void {
    checkWrite(this.#id, undefined)
    native.sharedMapClear(this.#id)
  }

  /** The key's value. If it has none, it gets this one. */
  getOrInsert(key: K, value: V): V {
    return this.getOrInsertComputed(key, () => value)
  }

  /** The key's value. If it has none, it gets `compute(key)`, unless another write comes first. */
  getOrInsertComputed(key: K, compute: (key: K) => V): V {
    checkFunction('compute', compute)
    let found = this.get(key)
    if (version !== ABSENT) return found as V
    checkWrite(this.#id, key)
    const computed = compute(key)
    while (!this.#write(key, computed, ABSENT)) {
      found = this.get(key)
      if (version !== ABSENT) return found as V
    }
    return computed
  }

  /**
   * Sets the key to `fn(current)` atomically, and returns that. `fn` holds no lock: it runs again if
   * another thread writes the key meanwhile. It must not write the key itself.
   */
  update(key: K, fn: (current: V | undefined) => V): V {
    checkFunction('fn', fn)
    checkWrite(this.#id, checkKey(key))
    updates.push({ id: this.#id, key })
    try {
      for (;;) {
        const current = read(this.#id, key) as V | undefined
        const expected = version
        const next = fn(current)
        if (this.#write(key, next, expected)) return next
      }
    } finally {
      updates.pop()
    }
  }

  /** Adds to the key's number atomically, from 0 if it has no value, and returns the sum. */
  add(key: K, n: number): number {
    if (typeof n !== 'number') throw wrongType('n', 'a number', n)
    checkWrite(this.#id, checkKey(key))
    for (;;) {
      const { buffer, length } = encodeKey(key)
      const sum = native.sharedMapAdd(this.#id, buffer, length, FLAT_NUMBER, n)
      if (sum !== null) return sum
      // Another thread may have replaced the value since.
      const found = read(this.#id, key)
      if (version !== ABSENT && typeof found !== 'number') {
        throw wrongType('The value to add to', 'a number', found)
      }
    }
  }

  /** The keys as they are now, in no set order. */
  keys(): MapIterator<K> {
    return snapshot(this.#id, false, (key) => key as K)
  }

  /** The values as they are now, in no set order. */
  values(): MapIterator<V> {
    return snapshot(this.#id, true, (_, value) => value as V)
  }

  /** The entries as they are now, in no set order. */
  entries(): MapIterator<[K, V]> {
    return snapshot(this.#id, true, (key, value) => [key, value] as [K, V])
  }

  [Symbol.iterator](): MapIterator<[K, V]> {
    return this.entries()
  }

  forEach(callback: (value: V, key: K, map: this) => void, thisArg?: unknown): void {
    checkFunction('callback', callback)
    for (const [key, value] of this.entries()) callback.call(thisArg, value, key, this)
  }

  get [Symbol.toStringTag](): string {
    return 'SharedMap'
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return #id in this ? `SharedMap(${this.size})` : 'SharedMap {}'
  }

  /** @internal */
  [NATIVE](): [number, number] {
    return [KIND, this.#id]
  }

  #write(key: Key, value: unknown, expected: number | undefined): boolean {
    // The value is first, because its getters may use other keys.
    const flat = encodeFlat(value)
    const { buffer, length } = encodeKey(key)
    return native.sharedMapSet(this.#id, buffer, length, flat.buffer, flat.length, expected)
  }
}

function checkKey(key: unknown): Key {
  if (typeof key === 'string' || typeof key === 'number') return key
  throw wrongType("A SharedMap's key", 'a string or a number', key)
}

function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') throw wrongType(name, 'a function', value)
}

/** An `update` whose function wrote its own key would run for ever. No key means every key. */
function checkWrite(id: number, key: Key | undefined): void {
  for (const update of updates) {
    if (update.id === id && (key === undefined || [update.key].includes(key))) {
      throw new TypeError(
        'The function given to update() must return the new value, not write its own key',
      )
    }
  }
}

/** Returns the key's value, and sets `version`. */
function read(id: number, key: Key): unknown {
  const { buffer, length } = encodeKey(key)
  for (let source = (kept ??= new FlatSource(KEPT_BYTES)); ;) {
    const needed = native.sharedMapGet(id, buffer, length, source.buffer)
    if (needed === 0) return void (version = ABSENT)
    if (needed <= source.bytes.length) {
      version = source.view.getFloat64(0, true)
      return decodeAt(source, VERSION_BYTES)
    }
    source = withRoom(needed)
  }
}

/** Copies the map now, and decodes each item when it is asked for. */
function snapshot<T>(
  id: number,
  withValues: boolean,
  item: (key: unknown, value: unknown) => T,
): MapIterator<T> {
  let source = withRoom(0)
  let end: number
  while ((end = native.sharedMapSnapshot(id, withValues, source.buffer)) > source.bytes.length) {
    source = withRoom(end)
  }
  let at = 0
  function next(): unknown {
    const start = at + 4
    at = start + source.view.getUint32(at, true)
    return decodeAt(source, start)
  }
  function* items(): Generator<T, undefined> {
    while (at < end) yield item(next(), withValues ? next() : undefined)
  }
  return items()
}

/** With some to spare, since another thread may write more before the next try. */
function withRoom(size: number): FlatSource {
  return new FlatSource(Math.ceil(size * 1.125) + 256)
}

function decodeAt(source: FlatSource, start: number): unknown {
  source.start = start
  return decode(source, undefined, undefined)
}
