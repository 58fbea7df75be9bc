// Reads the frames that `crates/node/src/frame.rs` writes.

import { unboxed } from '../codec/args.js'
import { decode, decodeInSlices, discard, type Slices, type Source } from '../codec/index.js'
import { native } from '../native.js'
import { sharedMemory, takePortValues } from './attachments.js'
import { trimSoon } from './trim.js'

const { FRAME_HEADER, PACKED_ALIGN, PAYLOAD_LOST } = native
const { Shared } = native.AttachmentKind
const USUAL_SIZE = 1 << 16

const padded = (length: number): number => Math.ceil(length / 8) * 8

/**
 * A buffer of frames, and the one that is being read. Handling a frame can run user code that
 * reads on from here, so take all that is needed from it first.
 */
export class Frame implements Source {
  buffer = new ArrayBuffer(USUAL_SIZE)
  bytes = Buffer.from(this.buffer)
  view = new DataView(this.buffer)
  #words = new Uint32Array(this.buffer)
  #numbers = new Float64Array(this.buffer)

  kind = 0
  /** Where the payload is. */
  start = 0
  length = 0
  /** Set once there was no memory for a larger buffer. The next frame then loses its payload. */
  mustFit = false
  /** A value that is being decoded in slices. No later frame may be read meanwhile. */
  slices: Slices | undefined = undefined

  /** Indexes into `#numbers`. */
  #fields = 0
  #attachments = 0
  #next = 0
  #end = 0
  #portValues: unknown[] | undefined = undefined
  #shared: object[] | undefined = undefined
  #failure: { error: unknown } | undefined = undefined

  /** Takes the result of a native write to `buffer`. False if the write must be done again. */
  filled(written: number): boolean {
    if (written < 0) return (this.#grow(-written), false)
    this.mustFit = false
    this.#next = 0
    this.#end = written
    return true
  }

  get hasUnread(): boolean {
    return this.#next < this.#end || this.slices !== undefined
  }

  /** Moves to the next frame. False if all have been read. */
  advance(): boolean {
    const at = this.#next
    if (at >= this.#end) return false
    const words = this.#words
    this.kind = words[at / 4]!
    this.#fields = (at + FRAME_HEADER) / 8
    this.#attachments = this.#fields + words[at / 4 + 1]!
    this.start = 8 * (this.#attachments + 3 * words[at / 4 + 2]!)
    this.length = words[at / 4 + 3]!
    this.#next = this.start + (this.length === PAYLOAD_LOST ? 0 : padded(this.length))
    return true
  }

  field(index: number): number {
    return unboxed(this.#numbers[this.#fields + index]!)
  }

  /** The payload's value. An empty payload is `undefined`. */
  value(read = decode): unknown {
    if (this.length === 0) return undefined
    if (
      this.start === 8 * this.#attachments &&
      this.slices === undefined &&
      this.length !== PAYLOAD_LOST
    ) {
      return read(this, undefined, undefined)
    }
    try {
      if (this.slices === undefined)
        return (this.#attach(), read(this, this.#portValues, this.#shared))
      if (this.#failure !== undefined) throw this.#failure.error
      return this.slices.value
    } finally {
      this.#forget()
    }
  }

  /** The first of the values that the payload packs, or with `isFirst` false, the next. */
  packedValue(isFirst: boolean, read = decode): unknown {
    if (isFirst && this.length === PAYLOAD_LOST) return this.value()
    if (isFirst) this.#attach()
    else this.start += padded(this.#words[(this.start - PACKED_ALIGN) / 4]!)
    this.start += PACKED_ALIGN
    const portValues = this.#portValues
    const shared = this.#shared
    this.#portValues = this.#shared = undefined
    return read(this, portValues, shared)
  }

  /** The range whose result `packedValue` gave last. */
  get packedPart(): number {
    return this.#words[this.start / 4 - 1]!
  }

  /** Passes over the payload, and releases whatever was transferred with it. */
  skip(): void {
    // It may have had blobs.
    trimSoon()
    try {
      if (this.slices === undefined) this.#attach()
      if (this.#portValues !== undefined) discard(this.#portValues)
    } catch {
      // What cannot be received has nothing to release.
    }
    this.#forget()
  }

  /** Decodes some more of the payload. Returns whether `value` can now be asked for. */
  decodeSlice(shouldYield: () => boolean): boolean {
    try {
      if (this.slices === undefined) {
        this.slices = { step: () => true, value: undefined }
        this.#attach()
        this.slices = decodeInSlices(this, this.#portValues, this.#shared)
      }
      return this.slices.step(shouldYield)
    } catch (error) {
      this.#failure = { error }
      return true
    }
  }

  #attach(): void {
    if (this.length === PAYLOAD_LOST)
      throw new RangeError('There is no memory to receive the value in')
    const numbers = this.#numbers
    for (let at = this.#attachments; 8 * at < this.start; at += 3) {
      const id = unboxed(numbers[at]!)
      const from = numbers[at + 1]! | 0
      const kind = numbers[at + 2]! | 0
      if (kind === Shared) (this.#shared ??= []).push(sharedMemory(id, from))
      else this.#portValues = takePortValues(id, from, kind)
    }
  }

  #forget(): void {
    this.slices = this.#portValues = this.#shared = this.#failure = undefined
  }

  takeString(): string {
    trimSoon()
    return native.blobTakeString()
  }

  takeBytes(target: Uint8Array): void {
    trimSoon()
    native.blobTakeBytes(target)
  }

  /** Gives back the memory that large frames needed. */
  trim(): void {
    if (this.buffer.byteLength === USUAL_SIZE) return
    if (this.hasUnread) trimSoon()
    else this.#resize(USUAL_SIZE)
  }

  #grow(size: number): void {
    trimSoon()
    try {
      this.#resize(padded(size * 1.25))
    } catch {
      this.mustFit = true
    }
  }

  #resize(size: number): void {
    this.bytes = Buffer.allocUnsafeSlow(size)
    this.buffer = this.bytes.buffer
    this.view = new DataView(this.buffer)
    this.#words = new Uint32Array(this.buffer)
    this.#numbers = new Float64Array(this.buffer)
  }
}
