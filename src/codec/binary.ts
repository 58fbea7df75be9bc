// Buffers and the views on them.

import { types } from 'node:util'
import * as Tag from './format.js'
import type { Reader } from './reader.js'
import { cannotSend } from './refusal.js'
import { tracksLength } from './shared.js'
import type { Writer } from './writer.js'

/** A built-in getter as a function, so that subclasses and own properties cannot mislead. */
function intrinsic<T>(prototype: object, key: PropertyKey): (target: object) => T {
  const get = Object.getOwnPropertyDescriptor(prototype, key)!.get!
  return (target) => get.call(target) as T
}

function accessors(prototype: object) {
  return {
    buffer: intrinsic<ArrayBufferLike>(prototype, 'buffer'),
    offset: intrinsic<number>(prototype, 'byteOffset'),
    size: intrinsic<number>(prototype, 'byteLength'),
  }
}

const typedArrayPrototype = Object.getPrototypeOf(Uint8Array.prototype) as Uint8Array
const typedArrayName = intrinsic<string | undefined>(typedArrayPrototype, Symbol.toStringTag)
const typedArray = accessors(typedArrayPrototype)
const dataView = accessors(DataView.prototype)
const isResizable = intrinsic<boolean>(ArrayBuffer.prototype, 'resizable')
const isGrowable = intrinsic<boolean>(SharedArrayBuffer.prototype, 'growable')
const maxSize = intrinsic<number>(ArrayBuffer.prototype, 'maxByteLength')
export const bufferSize = intrinsic<number>(ArrayBuffer.prototype, 'byteLength')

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
const NODE_BUFFER = 0
const UINT8_ARRAY = 1
const TRACKS_LENGTH = -1

/** What a view is and where it looks. */
interface Window {
  readonly type: number
  readonly buffer: ArrayBufferLike
  readonly offset: number
  readonly size: number
}

export function windowOf(view: ArrayBufferView): Window {
  const name = typedArrayName(view)
  const isBuffer = name === 'Uint8Array' && Buffer.isBuffer(view)
  const type = isBuffer ? NODE_BUFFER : VIEW_NAMES.indexOf(name ?? 'DataView')
  const get = name === undefined ? dataView : typedArray
  try {
    const size = get.size(view)
    // Where a DataView throws, a typed array only claims to be empty.
    if (size === 0 && name !== undefined) typedArrayPrototype.at.call(view, 0)
    return { type, buffer: get.buffer(view), offset: get.offset(view), size }
  } catch {
    throw cannotSend('A view whose buffer is detached or too short')
  }
}

/** Whether the view might follow its buffer's length, which only V8 can tell. */
export function mayTrackLength({ type, buffer }: Window): boolean {
  if (type === NODE_BUFFER) return false
  return types.isSharedArrayBuffer(buffer) ? isGrowable(buffer) : isResizable(buffer)
}

/** The size to write for a view on shared memory. */
export function sharedSize(view: ArrayBufferView, window: Window): number {
  const { type, buffer, offset, size } = window
  if (!mayTrackLength(window)) return size
  return tracksLength(view, () => makeView(type, buffer, offset, size)) ? TRACKS_LENGTH : size
}

/** Whether the view's own bytes are all that its unshared buffer is. */
export function coversBuffer({ buffer, size }: Window): boolean {
  return size === bufferSize(buffer) && !isResizable(buffer)
}

/** Writes all of a view but its buffer, which must follow. */
export function writeView(out: Writer, type: number, offset: number, size: number): void {
  out.header(Tag.VIEW, type)
  out.double(offset)
  out.double(size)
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
  if (isResizable(buffer)) {
    out.tag(Tag.RESIZABLE_BUFFER)
    out.double(maxSize(buffer))
  }
  out.run(bytes)
}

export function readView(input: Reader & { value(): unknown }): ArrayBufferView {
  const type = input.count()
  const offset = input.double()
  const size = input.double()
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
  return new View(buffer, offset, size / (View.BYTES_PER_ELEMENT ?? 1))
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
  const maxByteLength = input.double()
  const tag = input.byte()
  const length = input.count()
  return fill(input, tag, new Uint8Array(new ArrayBuffer(length, { maxByteLength }), 0, length))
    .buffer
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
