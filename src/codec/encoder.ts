import { types } from 'node:util'
import { hasHoles } from './arrays.js'
import * as binary from './binary.js'
import { writeError } from './errors.js'
import * as Tag from './format.js'
import { Array, ArrayBuffer, Date, getPrototypeOf, keysOf, valuesOf } from './globals.js'
import { isHostObject, looksPlain } from './hosts.js'
import { lineageOf } from './lineage.js'
import { NATIVE, type Native } from './natives.js'
import { LONG_ARRAY, writeNumbers } from './numbers.js'
import { FEW_KEYS, pick } from './properties.js'
import { cannotSend, describe, MAX_DEPTH, tooDeep } from './refusal.js'
import { Seen } from './seen.js'
import { findShape, writeShape } from './shapes.js'
import { isSharedMemory } from './shared.js'
import { truncated, Writer } from './writer.js'

const { isProxy, isDate, isMap, isSet, isExternal, isSharedArrayBuffer } = types
const { getTime } = Date.prototype
const mapForEach = Map.prototype.forEach
const setForEach = Set.prototype.forEach

/** The values of one container, being written without recursion. */
interface Frame {
  readonly values: readonly unknown[]
  next: number
  /** Whether a value that cannot be sent is left out; and then, how to take the latest back. */
  readonly optional: boolean
  undo: (() => void) | undefined
}

/** Numbers the messages of all encoders on this thread. */
let messages = 0

/** Walks a value and writes it. Every container ends by handing its values to `children`. */
export class Encoder extends Writer {
  /** The items being transferred, with their indexes in `portValues`. */
  moved: Map<unknown, number> | undefined = undefined
  portValues: unknown[] | undefined = undefined
  shared: object[] | undefined = undefined
  natives: number[] | undefined = undefined
  private readonly seen = new Seen()
  private depth = 0
  private frames: Frame[] | undefined = undefined
  /** Optional values that failed once, and are not tried again. */
  private unsendable: Set<unknown> | undefined = undefined
  private message = messages++
  private shapeCount = 0

  override end(): void {
    this.seen.link(this)
    super.end()
  }

  override reset(): void {
    super.reset()
    this.moved = this.portValues = this.shared = this.natives = undefined
    if (this.seen.count === 0) return
    this.seen.clear()
    this.depth = 0
    this.frames = this.unsendable = undefined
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
    else throw cannotSend(`The ${typeof value} ${describe(value)}`)
  }

  private object(object: object): void {
    if (!this.seen.visit(object, this)) return
    if (isProxy(object)) throw cannotSend('A Proxy')
    if (Array.isArray(object)) return this.array(object)
    if (ArrayBuffer.isView(object)) return this.window(object)
    if (object instanceof Date && isDate(object)) return this.date(object)
    const prototype = getPrototypeOf(object) as object | null
    if (looksPlain(object, prototype)) {
      const keys = keysOf(object)
      // A Map or the like whose prototype was changed looks like an empty object.
      if (keys.length > 0 || !hasContents(object)) return this.record(object, keys)
    }
    this.special(object, prototype)
  }

  private record(object: object, keys: string[]): void {
    const values = keys.length > FEW_KEYS ? pick(object, keys) : valuesOf(object)
    if (values.length !== keys.length) {
      // A getter deleted a property.
      this.tag(Tag.DICTIONARY)
      return this.entries(object)
    }
    const shape = findShape(keys)
    if (shape === undefined) {
      this.tag(Tag.DICTIONARY)
      this.keys(keys)
    } else if (shape.message === this.message) {
      this.header(Tag.RECORD, shape.index)
    } else {
      this.tag(Tag.NEW_RECORD)
      writeShape(this, shape)
      shape.message = this.message
      shape.index = this.shapeCount++
    }
    this.children(values)
  }

  private array(array: unknown[]): void {
    const length = array.length
    if (length >= LONG_ARRAY && writeNumbers(this, array)) return
    const values = valuesOf(array)
    if (values.length === length && !hasHoles(array)) return this.list(Tag.ARRAY, values)
    this.header(Tag.KEYED_ARRAY, length)
    this.entries(array)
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
      this.tag(Tag.ERROR)
      return this.stack(writeError(this, object, lineage.errorClass), true)
    }
    if (lineage.native !== undefined) return this.native(object as Native, lineage.native)
    if (isSharedMemory(object))
      return this.header(Tag.SHARED, (this.shared ??= []).push(object) - 1)
    if (isHostObject(object, lineage)) this.portValue(object)
    else this.record(object, keysOf(object))
  }

  private date(date: Date): void {
    this.tag(Tag.DATE)
    this.double(getTime.call(date))
  }

  private window(view: ArrayBufferView): void {
    const window = binary.windowOf(view)
    const { type, buffer, offset, size } = window
    const moved = this.moved?.has(buffer)
    if (moved && binary.mayTrackLength(window)) return this.portValue(view)
    const shared = isSharedArrayBuffer(buffer)
    if (moved || shared || binary.coversBuffer(window)) {
      binary.writeView(this, type, offset, shared ? binary.sharedSize(view, window) : size)
      this.object(buffer)
    } else {
      binary.writeView(this, type, 0, size)
      this.run(new Uint8Array(buffer, offset, size))
    }
  }

  private native(object: Native, copy: 'own' | 'foreign'): void {
    if (copy === 'foreign') {
      throw cannotSend(`The object ${describe(object)}`, 'another copy of wakepool made it')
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

  private keys(keys: string[]): void {
    this.count(keys.length)
    for (let i = 0; i < keys.length; i++) this.string(keys[i]!)
  }

  private entries(object: object): void {
    const keys: string[] = []
    const values = pick(object, keysOf(object), keys)
    this.keys(keys)
    this.children(values)
  }

  private list(tag: number, values: unknown[]): void {
    this.header(tag, values.length)
    this.children(values)
  }

  private children(values: unknown[]): void {
    if (this.depth >= Tag.RECURSION_DEPTH) return this.stack(values, false)
    this.depth++
    for (let i = 0; i < values.length; i++) this.value(values[i])
    this.depth--
  }

  /** Writes the values from a stack on the heap: now, or next if such a walk is under way. */
  private stack(values: unknown[], optional: boolean): void {
    const frame = { values, next: 0, optional, undo: undefined }
    if (this.frames !== undefined) {
      if (this.frames.push(frame) > MAX_DEPTH) throw tooDeep()
      return
    }
    const depth = this.depth
    const frames = (this.frames = [frame])
    this.depth = Tag.RECURSION_DEPTH
    while (frames.length > 0) {
      try {
        this.step(frames)
      } catch (error) {
        this.omit(frames, error)
      }
    }
    this.frames = undefined
    this.depth = depth
  }

  private step(frames: Frame[]): void {
    const frame = frames[frames.length - 1]!
    if (frame.next === frame.values.length) return void frames.pop()
    const value = frame.values[frame.next++]
    if (frame.optional) {
      const hopeless = typeof value === 'function' || typeof value === 'symbol'
      if (hopeless || this.unsendable?.has(value)) return this.tag(Tag.OMITTED)
      frame.undo = typeof value === 'object' ? this.checkpoint() : super.checkpoint()
    }
    this.value(value)
  }

  /** Leaves out the innermost optional value that the failure is part of, or throws it. */
  private omit(frames: Frame[], failure: unknown): void {
    while (frames.length > 0 && frames[frames.length - 1]!.undo === undefined) frames.pop()
    const frame = frames[frames.length - 1]
    if (frame === undefined) throw failure
    frame.undo!()
    ;(this.unsendable ??= new Set()).add(frame.values[frame.next - 1])
    this.tag(Tag.OMITTED)
  }

  protected override checkpoint(): () => void {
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
