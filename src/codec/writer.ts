import * as Tag from './format.js'
import { cannotSend, MAX_BYTES, tooLarge } from './refusal.js'

/** `Buffer`'s direct methods, which skip the look-up of an encoding by name. */
interface Scratch extends Buffer {
  latin1Write(text: string, offset: number, bytes: number): number
  ucs2Write(text: string, offset: number, bytes: number): number
}

const FIRST_CAPACITY = 16 * 1024
/** A scratch that grew past this goes with its message. */
const KEPT_CAPACITY = 1024 * 1024
/** Strings and byte runs of this length go as blobs. */
const BLOB_LENGTH = 4096
/** The same in a huge message, which then reaches the size limit without being copied. */
const HUGE_CAPACITY = 16 * 1024 * 1024
const HUGE_BLOB_LENGTH = 256
/** Up to this length, a loop beats a call into Node. */
const SHORT_STRING = 20

/** Takes constant time on a string that V8 holds as one byte a character. */
const BEYOND_LATIN1 = /[^\0-\xff]/

/** Writes primitives and bytes into a growing scratch buffer, and sets long runs aside. */
export class Writer {
  bytes = Buffer.allocUnsafeSlow(FIRST_CAPACITY) as Scratch
  buffer = this.bytes.buffer as ArrayBuffer
  view = new DataView(this.buffer)
  capacity = FIRST_CAPACITY
  position = 0
  blobs: (string | Uint8Array)[] | undefined = undefined
  /** The sum of the blobs' lengths. */
  blobLength = 0
  private blobFrom = BLOB_LENGTH

  /** Claims `size` bytes and returns where they start. May replace `bytes` and `view`. */
  claim(size: number): number {
    const at = this.position
    if (at + size > this.capacity) this.grow(at + size)
    this.position = at + size
    return at
  }

  tag(tag: number): void {
    const at = this.claim(1)
    this.bytes[at] = tag
  }

  count(count: number): void {
    if (count < 255) this.tag(count)
    else this.tagged32(255, count)
  }

  tagged32(tag: number, value: number): void {
    const at = this.claim(5)
    this.bytes[at] = tag
    this.view.setInt32(at + 1, value, true)
  }

  double(value: number): void {
    const at = this.claim(8)
    this.view.setFloat64(at, value, true)
  }

  number(value: number): void {
    if (isInt(value)) return this.tagged32(Tag.INT, value)
    const at = this.claim(9)
    this.bytes[at] = Tag.DOUBLE
    this.view.setFloat64(at + 1, value, true)
  }

  bigint(value: bigint): void {
    if (BigInt.asIntN(64, value) === value) {
      this.tag(Tag.BIGINT)
      const at = this.claim(8)
      this.view.setBigInt64(at, value, true)
    } else {
      this.tag(Tag.LONG_BIGINT)
      this.string(value.toString(16))
    }
  }

  string(text: string): void {
    const length = text.length
    if (length > SHORT_STRING) return this.longString(text, length)
    const at = this.claim(2 + length)
    const bytes = this.bytes
    let allBits = 0
    for (let i = 0; i < length; i++) {
      const code = text.charCodeAt(i)
      allBits |= code
      bytes[at + 2 + i] = code
    }
    bytes[at] = Tag.LATIN1
    bytes[at + 1] = length
    if (allBits > 0xff) this.widen(text, length, at)
  }

  /** Writes the bytes as a buffer of their own. */
  run(run: Uint8Array): void {
    const length = run.length
    const asBlob = length >= this.blobFrom
    if (asBlob) this.addBlob(run)
    this.tag(asBlob ? Tag.BUFFER_BLOB : Tag.BUFFER)
    this.count(length)
    if (asBlob) return
    const at = this.claim(length)
    this.bytes.set(run, at)
  }

  /** The last checks on a message with blobs, which have not been read until now. */
  checkBlobs(blobs: (string | Uint8Array)[]): void {
    let length = 0
    for (const blob of blobs) length += blob.length
    if (length !== this.blobLength) {
      throw cannotSend('A buffer that a getter detached or shrank meanwhile')
    }
    let size = this.position + length
    if (size + length <= MAX_BYTES) return
    for (const blob of blobs) {
      if (typeof blob === 'string' && BEYOND_LATIN1.test(blob)) size += blob.length
      if (size > MAX_BYTES) throw tooLarge()
    }
  }

  /** Whether this holds too much memory to be kept for the next message. */
  get oversized(): boolean {
    return this.capacity > KEPT_CAPACITY
  }

  private widen(text: string, length: number, at: number): void {
    this.claim(length)
    const view = this.view
    view.setUint8(at, Tag.UTF16)
    for (let i = 0; i < length; i++) view.setUint16(at + 2 + 2 * i, text.charCodeAt(i), true)
  }

  private longString(text: string, length: number): void {
    if (length >= this.blobFrom) {
      this.addBlob(text)
      return this.tag(Tag.STRING_BLOB)
    }
    const wide = BEYOND_LATIN1.test(text)
    this.tag(wide ? Tag.UTF16 : Tag.LATIN1)
    this.count(length)
    const size = wide ? 2 * length : length
    const at = this.claim(size)
    if (wide) this.bytes.ucs2Write(text, at, size)
    else this.bytes.latin1Write(text, at, size)
  }

  private addBlob(blob: string | Uint8Array): void {
    if (this.position + this.blobLength + blob.length > MAX_BYTES) throw tooLarge()
    this.blobLength += blob.length
    ;(this.blobs ??= []).push(blob)
  }

  private grow(needed: number): void {
    if (needed + this.blobLength > MAX_BYTES) throw tooLarge()
    const capacity = Math.min(Math.max(2 * this.capacity, needed + FIRST_CAPACITY), MAX_BYTES)
    const bytes = Buffer.allocUnsafeSlow(capacity) as Scratch
    this.bytes.copy(bytes, 0, 0, this.position)
    this.bytes = bytes
    this.buffer = bytes.buffer as ArrayBuffer
    this.view = new DataView(this.buffer)
    this.capacity = capacity
    if (capacity > HUGE_CAPACITY) this.blobFrom = HUGE_BLOB_LENGTH
  }
}

/** Whether an i32 holds the number exactly, which it does not for −0. */
export function isInt(value: number): boolean {
  return (value | 0) === value && (value !== 0 || 1 / value > 0)
}
