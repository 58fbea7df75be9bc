// Messages that are bytes and nothing else, so that they can be stored.

import type { Source } from './reader.js'
import { Writer } from './writer.js'

/** The message is the first `length` bytes, until the next of its kind is encoded. */
export interface Flat {
  readonly buffer: ArrayBuffer
  readonly length: number
}

let keyWriter: Writer | undefined

/** Keys that a `Map` takes for equal get equal bytes. This leaves other messages' bytes alone. */
export function encodeKey(key: string | number): Flat {
  const out = (keyWriter ??= new Writer())
  try {
    out.refuseBlobs()
    // At the start of a message, how a string is written depends only on its characters.
    if (typeof key === 'string') out.string(key)
    // A NaN has many bit patterns, and adding 0 makes −0 into 0.
    else out.number(Number.isNaN(key) ? NaN : key + 0)
    return { buffer: out.buffer, length: out.position }
  } finally {
    out.reset()
  }
}

/** Memory that flat messages are copied into, to be decoded. */
export class FlatSource implements Source {
  readonly bytes: Buffer<ArrayBuffer>
  readonly buffer: ArrayBuffer
  readonly view: DataView
  start = 0

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size)
    this.buffer = this.bytes.buffer
    this.view = new DataView(this.buffer)
  }

  takeString(): never {
    throw new Error('wakepool read a corrupt message: a flat one has no blobs')
  }

  takeBytes(): never {
    return this.takeString()
  }
}
