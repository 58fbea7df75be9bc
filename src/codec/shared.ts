// Shared memory, which a message refers to by index.

import { types } from 'node:util'
import { v8 } from './globals.js'

const { toString } = Object.prototype

/** Whether the object is a `SharedArrayBuffer` or a shared `WebAssembly.Memory`, of any realm. */
export function isSharedMemory(object: object): boolean {
  if (types.isSharedArrayBuffer(object)) return true
  if (toString.call(object) !== '[object WebAssembly.Memory]') return false
  try {
    const { Memory } = Reflect.get(globalThis, 'WebAssembly')
    return types.isSharedArrayBuffer(Reflect.get(Memory.prototype, 'buffer', object))
  } catch {
    return false
  }
}

const tracking = new WeakMap<ArrayBufferView, boolean>()

/**
 * Whether a view on a growable buffer follows its length. No getter tells, but V8's serializer
 * does: it writes such a view differently from one that `makeFixed` makes over the same bytes.
 */
export function tracksLength(view: ArrayBufferView, makeFixed: () => ArrayBufferView): boolean {
  return tracking.getOrInsertComputed(view, () => !serialize(view).equals(serialize(makeFixed())))
}

function serialize(view: ArrayBufferView): Buffer {
  const { Serializer } = v8()
  const serializer = Object.assign(new Serializer(), { _getSharedArrayBufferId: () => 0 })
  serializer.writeValue(view)
  return serializer.releaseBuffer()
}
