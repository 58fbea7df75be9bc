// A shape is a list of keys that many objects share. A message defines each of its shapes once,
// so it stands alone, and both sides cache shapes between messages to make that cheap.
// A definition is an i32 hash, a count of 4-byte words, and the keys as JSON padded with spaces.

import { asString, Math } from './globals.js'
import type { Reader } from './reader.js'
import type { Writer } from './writer.js'

const MAX_KEYS = 256
const MAX_CHARACTERS = 4096
/** Each cache starts again when it holds about this many bytes. */
const CACHE_BYTES = 2 * 1024 * 1024
/** Sent shapes with one hash, beyond which a new one displaces them. */
const MAX_COLLISIONS = 8
/** Objects of one shape that are received before it is worth compiling. */
const COMPILE_AFTER = 64

/** A map by hash that forgets everything once it is full. */
class Cache<Shape> {
  readonly shapes = new Map<number, Shape>()
  private bytes = 0

  add(hash: number, shape: Shape, keys: number, characters: number): void {
    const bytes = 256 + 32 * keys + 2 * characters
    if ((this.bytes += bytes) > CACHE_BYTES) {
      this.shapes.clear()
      this.bytes = bytes
    }
    this.shapes.set(hash, shape)
  }
}

/** A shape as the encoder knows it. */
interface SentShape {
  readonly keys: string[]
  readonly collision: SentShape | undefined
  /** The hash, then the words. */
  definition: number[] | undefined
  /** The message that last defined this shape, and the index that it has there. */
  message: number
  index: number
}

const { charCodeAt } = String.prototype

const sent = new Cache<SentShape>()

/** The shape of these keys. There is none at first sight, since many lists never come again. */
export function findShape(keys: string[]): SentShape | undefined {
  if (keys.length > MAX_KEYS) return undefined
  let hash = 0
  let characters = 0
  for (let i = 0; i < keys.length; i++) {
    const key = asString(keys[i]!)
    const length = key.length
    characters += length
    hash =
      (Math.imul(hash, 8191) + (length && charCodeAt.call(key, length - 1) + (length << 7))) | 0
  }
  hash &= 0x3fffffff
  const first = sent.shapes.get(hash)
  let collisions = 0
  for (let shape = first; shape !== undefined; shape = shape.collision, collisions++) {
    if (sameKeys(shape.keys, keys)) return shape
  }
  if (characters > MAX_CHARACTERS) return undefined
  const collision = collisions < MAX_COLLISIONS ? first : undefined
  const shape = { keys, collision, definition: undefined, message: -1, index: 0 }
  sent.add(hash, shape, keys.length, characters)
  return undefined
}

function sameKeys(a: string[], b: string[]): boolean {
  if (a.length !== b.length) return false
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false
  return true
}

export function writeShape(out: Writer, shape: SentShape): void {
  const definition = (shape.definition ??= define(shape.keys))
  out.count(definition.length)
  const at = out.claim(4 * definition.length)
  const view = out.view
  for (let i = 0; i < definition.length; i++) view.setInt32(at + 4 * i, definition[i]!, true)
}

function define(keys: string[]): number[] {
  // JSON escapes lone surrogates, so UTF-8 loses nothing.
  const json = Buffer.from(`[${keys.map((key) => JSON.stringify(key)).join()}]   `)
  const definition = [0]
  let hash = 0
  for (let at = 0; at + 4 <= json.length; at += 4) {
    const word = json.readInt32LE(at)
    definition.push(word)
    hash = Math.imul(hash ^ (hash >>> 15) ^ word, 0x2c1b3c6d)
  }
  definition[0] = hash >>> 2
  return definition
}

/** What a compiled shape takes its values from. */
interface Values {
  value(): unknown
}

/** A shape as the decoder knows it. */
export interface ReceivedShape {
  readonly keys: string[]
  readonly definition: number[]
  uses: number
  /** Reads a value for each key, and returns the object. */
  build: ((values: Values) => object) | undefined
}

const received = new Cache<ReceivedShape>()

export function readShape(input: Reader): ReceivedShape {
  const words = input.count()
  const at = input.skip(4 * words)
  const view = input.view
  const known = received.shapes.get(view.getInt32(at, true))
  if (known === undefined || known.definition.length !== words) return learn(input, at, words)
  for (let i = 1; i < words; i++) {
    if (known.definition[i] !== view.getInt32(at + 4 * i, true)) return learn(input, at, words)
  }
  return known
}

function learn(input: Reader, at: number, words: number): ReceivedShape {
  const keys = JSON.parse(input.bytes.toString('utf8', at + 4, at + 4 * words)) as string[]
  const definition: number[] = []
  for (let i = 0; i < words; i++) definition.push(input.view.getInt32(at + 4 * i, true))
  const shape = { keys, definition, uses: 0, build: undefined }
  received.add(definition[0]!, shape, keys.length, 4 * words)
  return shape
}

/**
 * Counts an object made key by key, and gives a shape that is common an object literal. Without
 * literals, encoding and decoding a syntax tree takes 45% longer.
 */
export function countUse(shape: ReceivedShape): void {
  if (++shape.uses !== COMPILE_AFTER) return
  // Unless it is computed, a `__proto__` key in a literal sets the prototype.
  const names = shape.keys.map((key) => (key === '__proto__' ? `["${key}"]` : JSON.stringify(key)))
  const fields = names.map((name) => `${name}: values.value()`)
  try {
    shape.build = new Function('values', `return { ${fields.join()} }`) as ReceivedShape['build']
  } catch {
    // Code generation is disallowed, and key by key gives the same objects.
  }
}
