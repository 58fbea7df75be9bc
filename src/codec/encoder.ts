import { types } from 'node:util'
import { arrayEntries, isDense, LONG_ARRAY, plainElements } from './arrays.js'
import { writeStrings } from './batch.js'
import * as binary from './binary.js'
import { writeError } from './errors.js'
import * as Tag from './format.js'
import { Array, ArrayBuffer, Date, getPrototypeOf, hasOwn, keysOf, valuesOf } from './globals.js'
import { isHostObject, looksPlain } from './hosts.js'
import { isPlainPrototype, lineageOf } from './lineage.js'
import { NATIVE, type Native } from './natives.js'
import { writeNumbers } from './numbers.js'
import { entriesOf, FEW_KEYS, get, OMITTED, tryGet } from './properties.js'
import { cannotSend, describe } from './refusal.js'
import { Seen } from './seen.js'
import { findShape, writeShape } from './shapes.js'
import { isSharedMemory } from './shared.js'
import { Walk } from './walk.js'
import { truncated, Writer } from './writer.js'

/** The levels that are written by recursion. Deeper ones use a stack on the heap. */
const RECURSION_DEPTH = 64

const { isProxy, isDate, isMap, isSet, isExternal, isSharedArrayBuffer } = types
const { getTime } = Date.prototype
const mapForEach = Map.prototype.forEach
const setForEach = Set.prototype.forEach

/** Numbers the messages of all encoders on this thread. */
let messages = 0

/** Walks a value and writes it.  */
export class Encoder extends Writer {
  /** The items being transferred, with their indexes in `portValues`. */
  moved: Map<unknown, number> | undefined = undefined
  portValues: unknown[] | undefined = undefined
  shared: object[] | undefined = undefined
  natives: number[] | undefined = undefined
  private readonly seen = new Seen()
  private depth = 0
  /** Made when a value first needs it. */
  private walk: Walk | undefined = undefined
  private message = messages++
  private shapeCount = 0

  override end(): void {
    this.seen.link(this)
    super.end()
  }

  override reset(): void {
    super.reset()
    this.moved = this.portValues = this.shared = this.natives = undefined
    this.depth = 0
    if (this.seen.count === 0) return
    this.seen.clear()
    this.walk = undefined
    this.message = messages++
    this.shapeCount = 0
  }

  value(value: unknown): void {
    if (typeof value === 'string') this.string(value)
    else if (typeof value === 'number') this.number(value)
    else if (value === null) this.tag(Tag.NULL)
    else if (typeof value === 'object') this.object(value)
    else if (typeof value === 'boolean') this.tag(value ? Tag.TRUE : Tag.FALSE)
    else if (value === undefined) this.tag(Tag.UNDEFINED)
    else if (typeof value === 'bigint') this.bigint(value)
    else if (value === OMITTED) this.tag(Tag.OMITTED)
    else throw cannotSend(`The ${typeof value} ${describe(value)}`)
  }

  private object(object: object): void {
    if (!this.seen.visit(object, this)) return this.walk?.metAgain(object)
    if (ArrayBuffer.isView(object)) return this.window(object)
    if (isProxy(object)) throw cannotSend('A Proxy')
    if (Array.isArray(object)) return this.array(object)
    if (object instanceof Date && isDate(object)) return this.date(object)
    const prototype = getPrototypeOf(object) as object | null
    if (looksPlain(object, prototype)) {
      const keys = keysOf(object)
      // A Map or the like whose prototype was changed looks like an empty object.
      if (keys.length > 0 || !hasContents(object)) {
        if (this.walk?.prunes !== true || !isPlainPrototype(prototype))
          return this.record(object, keys)
        return this.list(Tag.DICTIONARY, entriesOf(object, keys, tryGet), object)
      }
    }
    this.special(object, prototype)
  }

  /** The elements of an array that `isDense`, or a call's arguments. */
  elements(array: readonly unknown[], length: number, hole: unknown): void {
    const at = this.position
    const blobLength = this.blobLength
    this.header(Tag.ARRAY, length)
    this.depth++
    for (let i = 0; i < length; i++) {
      const element = array[i]
      this.value(element === undefined && !hasOwn(array, i) ? hole : element)
    }
    this.depth--
    this.markIfLarge(at, blobLength)
  }

  private record(object: object, keys: string[]): void {
    const shape = findShape(keys)
    const values = shape && (keys.length > FEW_KEYS ? pick(object, keys) : valuesOf(object))
    // The lengths differ if a getter has deleted a property.
    if (shape === undefined || values!.length !== keys.length) {
      return this.list(Tag.DICTIONARY, entriesOf(object, keys))
    }
    const at = this.position
    if (shape.message === this.message) {
      this.header(Tag.RECORD, shape.index)
    } else {
      this.tag(Tag.NEW_RECORD)
      writeShape(this, shape)
      shape.message = this.message
      shape.index = this.shapeCount++
    }
    this.children(at, values!, undefined)
  }

  private array(array: unknown[]): void {
    const length = array.length
    const prunable = this.walk?.prunes ? array : undefined
    if (length >= LONG_ARRAY) {
      const elements = plainElements(array, length)
      if (elements !== undefined) return this.longArray(elements, prunable)
    } else if (isDense(array, length)) {
      if (this.depth < RECURSION_DEPTH) return this.elements(array, length, OMITTED)
      const elements = valuesOf(array)
      if (elements.length === length) return this.list(Tag.ARRAY, elements, prunable)
    }
    const at = this.position
    const entries = arrayEntries(array, length)
    this.header(Tag.KEYED_ARRAY, length)
    this.count(entries.length)
    this.children(at, entries, prunable)
  }

  private longArray(elements: unknown[], prunable: object | undefined): void {
    if (writeNumbers(this, elements) || writeStrings(this, elements)) return
    this.list(Tag.ARRAY, elements, prunable)
  }

  private special(object: object, prototype: object | null): void {
    if (isDate(object)) return this.date(object)
    if (isMap(object)) {
      const values: unknown[] = []
      mapForEach.call(object, (value, key) => values.push(key, value))
      return this.list(Tag.MAP, values)
    }
    if (isSet(object)) {
      const values: unknown[] = []
      setForEach.call(object, (value) => values.push(value))
      return this.list(Tag.SET, values)
    }
    if (this.moved?.has(object)) return this.portValue(object)
    if (types.isArrayBuffer(object)) return binary.writeBuffer(this, object)
    if (types.isRegExp(object)) {
      const { source, flags } = new RegExp(object)
      this.tag(Tag.REGEXP)
      this.string(source)
      return this.string(flags)
    }
    if (types.isBoxedPrimitive(object)) {
      this.tag(Tag.BOXED)
      return this.value(unbox(object))
    }
    const lineage = lineageOf(prototype)
    if (lineage.errorClass !== undefined || types.isNativeError(object)) {
      this.tag(Tag.ERROR | Tag.STACKED)
      const entries = writeError(this, object, lineage.errorClass)
      this.count(entries.length)
      return entries.length === 0 ? undefined : this.stack(entries, object, true)
    }
    if (lineage.native !== undefined) return this.native(object as Native, lineage.native)
    if (isSharedMemory(object)) return this.sharedMemory(object)
    if (isHostObject(object, lineage)) this.portValue(object)
    else this.record(object, keysOf(object))
  }

  private date(date: Date): void {
    this.taggedDouble(Tag.DATE, getTime.call(date))
  }

  private window(view: ArrayBufferView): void {
    const window = binary.windowOf(view)
    const { type, buffer, offset, size } = window
    const moved = this.moved?.has(buffer)
    if (moved && binary.mayTrackLength(window)) return this.portValue(view)
    if (isSharedArrayBuffer(buffer)) {
      binary.writeView(this, type, offset, binary.sharedSize(view, window))
      if (this.seen.visit(buffer, this)) this.sharedMemory(buffer)
    } else if (moved || binary.coversBuffer(window)) {
      binary.writeView(this, type, offset, size)
      this.object(buffer)
    } else {
      binary.writeView(this, type, 0, size)
      this.run(new Uint8Array(buffer, offset, size))
    }
  }

  private sharedMemory(memory: object): void {
    this.header(Tag.SHARED, (this.shared ??= []).push(memory) - 1)
  }

  private native(object: Native, key: symbol): void {
    if (key !== NATIVE) {
      throw cannotSend(`A ${key.description}`, `it is being sent by another copy, in ${__dirname}`)
    }
    const [kind, id] = object[NATIVE]()
    this.header(Tag.NATIVE, kind)
    this.count(id)
    ;(this.natives ??= []).push(id)
  }

  private portValue(object: object): void {
    this.header(
      Tag.PORT_VALUE,
      this.moved?.get(object) ?? (this.portValues ??= []).push(object) - 1,
    )
  }

  private list(tag: number, values: unknown[], prunable?: object): void {
    const at = this.position
    this.header(tag, values.length)
    this.children(at, values, prunable)
  }

  /** Writes the values of the container whose tag is at `at`. */
  private children(at: number, values: unknown[], prunable: object | undefined): void {
    if (this.depth >= RECURSION_DEPTH) {
      this.bytes[at]! |= Tag.STACKED
      return this.stack(values, prunable, false)
    }
    const blobLength = this.blobLength
    this.depth++
    for (let i = 0; i < values.length; i++) this.value(values[i])
    this.depth--
    this.markIfLarge(at, blobLength)
  }

  private markIfLarge(at: number, blobLengthBefore: number): void {
    const size = this.position - at + this.blobLength - blobLengthBefore
    if (size > Tag.LARGE) this.bytes[at]! |= Tag.STACKED
  }

  /** Has these values, and all that is inside them, written without recursion. */
  private stack(values: unknown[], prunable: object | undefined, isError: boolean): void {
    const depth = this.depth
    this.depth = RECURSION_DEPTH
    ;(this.walk ??= new Walk(this)).add(values, prunable, isError)
    this.depth = depth
  }

  override checkpoint(): () => void {
    const unwrite = super.checkpoint()
    const forget = this.seen.checkpoint()
    const shapeCount = this.shapeCount
    const portValues = this.portValues?.length ?? 0
    const shared = this.shared?.length ?? 0
    const natives = this.natives?.length ?? 0
    return () => {
      unwrite()
      forget()
      this.portValues = truncated(this.portValues, portValues)
      this.shared = truncated(this.shared, shared)
      this.natives = truncated(this.natives, natives)
      // Under a new number, every shape is defined again when next met.
      this.message = messages++
      this.shapeCount = shapeCount
    }
  }
}

/** As `Object.values`, which would sort a hash table's keys again. */
function pick(object: object, keys: string[]): unknown[] {
  const values: unknown[] = []
  for (const key of keys) if (hasOwn(object, key)) values.push(get(object, key))
  return values
}

function hasContents(object: object): boolean {
  return isMap(object) || isSet(object) || types.isAnyArrayBuffer(object) || isExternal(object)
}

function unbox(object: object): unknown {
  if (types.isNumberObject(object)) return Number.prototype.valueOf.call(object)
  if (types.isStringObject(object)) return String.prototype.valueOf.call(object)
  if (types.isBooleanObject(object)) return Boolean.prototype.valueOf.call(object)
  if (types.isSymbolObject(object)) return Symbol.prototype.valueOf.call(object)
  return BigInt.prototype.valueOf.call(object)
}
