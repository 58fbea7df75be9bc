// Buffers and the views on them.

import { types } from 'node:util'
import * as Tag from './format.js'
import type { Reader } from './reader.js'
import { cannotSend } from './refusal.js'
import { tracksLength } from './shared.js'
import type { Writer } from './writer.js'

const { isSharedArrayBuffer } = types

/** A built-in getter, to be called directly so that subclasses and own properties cannot mislead. */
function getter<T>(prototype: object, key: PropertyKey): (this: object) => T {
  return Object.getOwnPropertyDescriptor(prototype, key)!.get!
}

const typedArrayPrototype = Object.getPrototypeOf(Uint8Array.prototype) as Uint8Array
const arrayName = getter<string | undefined>(typedArrayPrototype, Symbol.toStringTag)
const arrayBuffer = getter<ArrayBufferLike>(typedArrayPrototype, 'buffer')
const arrayOffset = getter<number>(typedArrayPrototype, 'byteOffset')
const arraySize = getter<number>(typedArrayPrototype, 'byteLength')
const dataViewBuffer = getter<ArrayBufferLike>(DataView.prototype, 'buffer')
const dataViewOffset = getter<number>(DataView.prototype, 'byteOffset')
const dataViewSize = getter<number>(DataView.prototype, 'byteLength')
const resizable = getter<boolean>(ArrayBuffer.prototype, 'resizable')
const growable = getter<boolean>(SharedArrayBuffer.prototype, 'growable')
const maxByteLength = getter<number>(ArrayBuffer.prototype, 'maxByteLength')
const byteLength = getter<number>(ArrayBuffer.prototype, 'byteLength')

export const bufferSize = (buffer: ArrayBufferLike): number => byteLength.call(buffer)

interface ViewClass {
  new (buffer: ArrayBufferLike, offset: number, length?: number): ArrayBufferView
  readonly BYTES_PER_ELEMENT?: number
}

// prettier-ignore
const VIEW_NAMES = [
  'Buffer', 'Uint8Array', 'DataView', 'Int8Array', 'Uint8ClampedArray', 'Int16Array', 'Uint16Array',
  'Int32Array', 'Uint32Array', 'Float16Array', 'Float32Array', 'Float64Array', 'BigInt64Array',
  'BigUint64Array',
]
const VIEW_CLASSES = VIEW_NAMES.map((name) => Reflect.get(globalThis, name) as ViewClass)
const ELEMENT_SIZES = VIEW_CLASSES.map((View) => View.BYTES_PER_ELEMENT ?? 1)
const VIEW_TYPES = new Map(VIEW_NAMES.map((name, type) => [name, type]))
const NODE_BUFFER = 0
const UINT8_ARRAY = 1
const DATA_VIEW = 2
const TRACKS_LENGTH = -1

/** What a view is and where it looks. */
interface Window {
  readonly type: number
  readonly buffer: ArrayBufferLike
  readonly offset: number
  readonly size: number
}

export function windowOf(view: ArrayBufferView): Window {
  const name = arrayName.call(view)
  try {
    if (name === undefined) {
      const [offset, size] = [dataViewOffset.call(view), dataViewSize.call(view)]
      return { type: DATA_VIEW, buffer: dataViewBuffer.call(view), offset, size }
    }
    const size = arraySize.call(view)
    // Where a DataView throws, a typed array only claims to be empty.
    if (size === 0) typedArrayPrototype.at.call(view, 0)
    const type =
      name === 'Uint8Array' && Buffer.isBuffer(view) ? NODE_BUFFER : VIEW_TYPES.get(name)!
    return { type, buffer: arrayBuffer.call(view), offset: arrayOffset.call(view), size }
  } catch {
    throw cannotSend('A view whose buffer is detached or too short')
  }
}

/** Whether the view might follow its buffer's length, which only V8 can tell. */
export function mayTrackLength({ type, buffer }: Window): boolean {
  if (type === NODE_BUFFER) return false
  return isSharedArrayBuffer(buffer) ? growable.call(buffer) : resizable.call(buffer)
}

/** The size to write for a view on shared memory. */
export function sharedSize(view: ArrayBufferView, window: Window): number {
  const { type, buffer, offset, size } = window
  if (!mayTrackLength(window)) return size
  return tracksLength(view, () => makeView(type, buffer, offset, size)) ? TRACKS_LENGTH : size
}

/** Whether the view's own bytes are all that its unshared buffer is. */
export function coversBuffer({ buffer, size }: Window): boolean {
  return size === bufferSize(buffer) && !resizable.call(buffer)
}

/** Writes all of a view but its buffer, which must follow. */
export function writeView(out: Writer, type: number, offset: number, size: number): void {
  out.header(Tag.VIEW, type)
  out.number(offset)
  out.number(size)
}

export function bytesOf(buffer: ArrayBuffer): Uint8Array {
  try {
    return new Uint8Array(buffer, 0, bufferSize(buffer))
  } catch {
    throw cannotSend('A detached ArrayBuffer')
  }
}

export function writeBuffer(out: Writer, buffer: ArrayBuffer): void {
  const bytes = bytesOf(buffer)
  if (resizable.call(buffer)) out.taggedDouble(Tag.RESIZABLE_BUFFER, maxByteLength.call(buffer))
  out.run(bytes)
}

export function readView(input: Reader & { value(): unknown }): ArrayBufferView {
  const type = input.count()
  const offset = input.value() as number
  const size = input.value() as number
  if (type <= UINT8_ARRAY && input.bytes[input.position] === Tag.BUFFER) {
    // Nothing else refers to the buffer, and V8 makes none for a small array until asked.
    input.skip(1)
    const length = input.count()
    const bytes = type === NODE_BUFFER ? Buffer.alloc(length) : new Uint8Array(length)
    return fill(input, Tag.BUFFER, bytes)
  }
  return makeView(type, input.value() as ArrayBufferLike, offset, size)
}

function makeView(type: number, buffer: ArrayBufferLike, offset: number, size: number) {
  if (type === NODE_BUFFER) return Buffer.from(buffer, offset, size)
  const View = VIEW_CLASSES[type]!
  if (size === TRACKS_LENGTH) return new View(buffer, offset)
  return new View(buffer, offset, size / ELEMENT_SIZES[type]!)
}

/** Under Jest, Node's buffers belong to another realm, and would fail the user's `instanceof`. */
const inNodesRealm = Buffer.alloc(0).buffer instanceof ArrayBuffer

export function readBuffer(input: Reader, tag: number): ArrayBufferLike {
  const length = input.count()
  const skipZeroing = tag === Tag.BUFFER_BLOB && inNodesRealm
  const bytes = skipZeroing ? Buffer.allocUnsafeSlow(length) : new Uint8Array(length)
  return fill(input, tag, bytes).buffer
}

export function readResizableBuffer(input: Reader): ArrayBufferLike {
  const options = { maxByteLength: input.double() }
  const tag = input.byte()
  const length = input.count()
  return fill(input, tag, new Uint8Array(new ArrayBuffer(length, options), 0, length)).buffer
}

function fill(input: Reader, tag: number, target: Uint8Array): Uint8Array {
  const length = target.length
  if (tag === Tag.BUFFER_BLOB) {
    input.source.takeBytes(target)
    return target
  }
  const at = input.skip(length)
  const bytes = input.bytes
  if (length > 64) target.set(new Uint8Array(bytes.buffer, at, length))
  else for (let i = 0; i < length; i++) target[i] = bytes[at + i]!
  return target
}
