import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads'
import { now } from '../clock.js'
import { decode, discard, type Source } from '../codec/index.js'
import { native } from '../native.js'

const HEADER = 24
const USUAL_SIZE = 1 << 16
const KEEP_LARGE_MS = 100

/**
 * Reads the frames that `crates/node/src/wire.rs` writes. Handling one can run user code that
 * reads on from here, so take all that is needed from a frame first.
 */
export class Inbound implements Source {
  buffer = new ArrayBuffer(USUAL_SIZE)
  bytes = Buffer.from(this.buffer)
  view = new DataView(this.buffer)

  kind = 0
  call = 0
  worker = 0
  detail = 0
  hasParcel = false
  start = 0

  #next = 0
  #end = 0
  /** When a large message last came, while memory is kept for the next. */
  #largeAt = Infinity

  /** Moves to the next frame. False if all have been read. */
  advance(): boolean {
    const { view } = this
    const at = this.#next
    if (at >= this.#end) return false
    this.call = view.getFloat64(at, true)
    this.worker = view.getUint32(at + 8, true)
    this.detail = view.getUint32(at + 12, true)
    this.kind = view.getUint8(at + 20)
    this.hasParcel = view.getUint8(at + 21) === 1
    this.start = at + HEADER
    this.#next = this.start + Math.ceil(view.getUint32(at + 16, true) / 8) * 8
    return true
  }

  /** Takes the result of a native write to `buffer`. False if the write must be done again. */
  filled(written: number): boolean {
    if (written < 0) {
      this.#resize(Math.ceil(-written * 1.25))
      return false
    }
    this.#next = 0
    this.#end = written
    if (written > USUAL_SIZE) this.#largeAt = now()
    return true
  }

  /** Gives back memory that large messages no longer need. Returns when to ask again. */
  trim(): number {
    if (this.#largeAt === Infinity) return Infinity
    if (now() < this.#largeAt + KEEP_LARGE_MS || this.#next < this.#end) return KEEP_LARGE_MS
    this.#largeAt = Infinity
    if (this.buffer.byteLength > USUAL_SIZE) this.#resize(USUAL_SIZE)
    native.blobFreeSpares()
    return Infinity
  }

  #resize(size: number): void {
    this.bytes = Buffer.allocUnsafeSlow(size)
    this.buffer = this.bytes.buffer
    this.view = new DataView(this.buffer)
  }

  /** The frame's value. A parcel was posted to `port` before its frame was sent. */
  value(port: MessagePort | undefined): unknown {
    const values = this.hasParcel ? receiveParcel(port) : undefined
    return decode(this, values, values?.at(-1) as object[] | undefined)
  }

  /** Passes over the frame's value, keeping `port` in step. */
  skip(port: MessagePort | undefined): void {
    if (this.hasParcel) discardParcel(port)
    // It may have had blobs, which `trim` frees.
    this.#largeAt = now()
  }

  takeString(): string {
    this.#largeAt = now()
    return native.blobTakeString()
  }

  takeBytes(target: Uint8Array): void {
    this.#largeAt = now()
    native.blobTakeBytes(target)
  }
}

function receiveParcel(port: MessagePort | undefined): unknown[] {
  return receiveMessageOnPort(port!)!.message
}

export function discardParcel(port: MessagePort | undefined): void {
  try {
    discard(receiveParcel(port))
  } catch {
    // A parcel that cannot be opened has nothing to release.
  }
}
