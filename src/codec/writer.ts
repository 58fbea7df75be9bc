import { BATCH_SIZE, writeBatch } from './batch.js'
import * as Tag from './format.js'
import { asString, v8 } from './globals.js'
import { cannotSend, MAX_BYTES, tooLarge } from './refusal.js'
import { MAX_REPEATED, Repeats } from './repeats.js'
import { allocate, FIRST_CAPACITY, KEPT_CAPACITY, type ScratchBytes } from './scratch.js'

/** Strings and byte runs of this length go as blobs. */
const BLOB_LENGTH = 4096
/** The same in a huge message, which then reaches the size limit without being copied. */
const HUGE_MESSAGE = 16 * 1024 * 1024
const HUGE_BLOB_LENGTH = 256
/** The longest string that waits for a batch. */
const BATCHED_STRING = 256
/** Up to this length, a loop over the characters is quicker than a call into Node. */
const SHORT_STRING = 12
/** From these positions on, a message is long enough to batch its strings, and to look for repeats. */
const BATCH_FROM = 128
const REPEATS_FROM = 2048

const { charCodeAt } = String.prototype
const { byteLength } = Buffer

/** Strings not yet written. */
interface Batch {
  readonly strings: string[]
  /** Where the position that it gets must be noted. */
  readonly note: number
}

/** Writes primitives and bytes into a growing scratch buffer, and sets long runs aside. */
export class Writer {
  bytes = allocate(FIRST_CAPACITY)
  buffer = this.bytes.buffer as ArrayBuffer
  view = new DataView(this.buffer)
  capacity = FIRST_CAPACITY
  position = 0
  blobs: (string | Uint8Array)[] | undefined = undefined
  /** The sum of the blobs' lengths. */
  blobLength = 0
  private blobFrom = BLOB_LENGTH
  private batch: Batch | undefined = undefined
  private repeats: Repeats | undefined = undefined

  /** Makes this message hold all of its bytes itself. */
  refuseBlobs(): void {
    this.blobFrom = Infinity
  }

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

  /** A tag and a count. */
  header(tag: number, count: number): void {
    const at = this.claim(2)
    this.bytes[at] = tag
    this.bytes[at + 1] = count
    if (count < 255) return
    this.position = at + 1
    this.tagged32(255, count)
  }

  count(count: number): void {
    if (count < 255) this.tag(count)
    else this.tagged32(255, count)
  }

  tagged32(tag: number, value: number): void {
    const at = this.claim(5)
    this.bytes[at] = tag
    // After one boxed integer without the `| 0`, V8 would never inline this call again.
    this.view.setInt32(at + 1, value | 0, true)
  }

  taggedDouble(tag: number, value: number): void {
    const at = this.claim(9)
    this.bytes[at] = tag
    this.view.setFloat64(at + 1, value, true)
  }

  number(value: number): void {
    if (isInt(value)) this.tagged32(Tag.INT, value)
    else this.taggedDouble(Tag.DOUBLE, value)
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

  string(value: string): void {
    const string = asString(value)
    const length = string.length
    if (length > BATCHED_STRING) return this.longString(string, length)
    const mayRecur = this.position >= REPEATS_FROM && length > 1 && length <= MAX_REPEATED
    if (mayRecur && this.repeat(string, length)) return
    if (length <= SHORT_STRING && this.shortLatin1(string, length)) return
    if (this.position < BATCH_FROM) this.wholeString(string, length)
    else this.addToBatch(string)
  }

  /** Writes the bytes as a buffer of their own. */
  run(run: Uint8Array): void {
    const length = run.length
    const asBlob = length >= this.blobFrom
    if (asBlob) this.addBlob(run)
    this.header(asBlob ? Tag.BUFFER_BLOB : Tag.BUFFER, length)
    if (asBlob) return
    const at = this.claim(length)
    this.bytes.set(run, at)
  }

  /** Completes the message. */
  end(): void {
    if (this.batch !== undefined) this.endBatch(this.batch)
    if (this.blobs !== undefined) this.checkBlobs(this.blobs)
  }

  /** Lets go of the message. Its bytes stay until the next is written. */
  reset(): void {
    this.position = this.blobLength = 0
    this.blobFrom = BLOB_LENGTH
    this.blobs = this.batch = this.repeats = undefined
    if (this.capacity > KEPT_CAPACITY) this.use(allocate(FIRST_CAPACITY))
  }

  /** Returns a function that takes back all that is written from now on. */
  checkpoint(): () => void {
    const { position, blobLength, batch } = this
    const strings = batch?.strings.length ?? 0
    const blobs = this.blobs?.length ?? 0
    return () => {
      this.position = position
      this.blobLength = blobLength
      this.batch = batch
      if (batch !== undefined) batch.strings.length = strings
      this.repeats = undefined
      this.blobs = truncated(this.blobs, blobs)
    }
  }

  /** Blobs have not been read so far: they may have changed, and strings may count double. */
  private checkBlobs(blobs: (string | Uint8Array)[]): void {
    let length = 0
    for (const blob of blobs) length += blob.length
    if (length !== this.blobLength) {
      throw cannotSend('A buffer that a getter detached or shrank meanwhile')
    }
    let size = this.position + length
    if (size + length <= MAX_BYTES) return
    for (const blob of blobs) {
      if (typeof blob === 'string' && isWide(blob)) size += blob.length
      if (size > MAX_BYTES) throw tooLarge()
    }
  }

  /** Whether the string is now written, as one that the reader has kept. */
  private repeat(string: string, length: number): boolean {
    const repeats = (this.repeats ??= new Repeats())
    const tag = repeats.lookUp(string, length)
    if (tag === 0) return false
    const at = this.claim(2)
    this.bytes[at] = tag
    this.bytes[at + 1] = repeats.slot
    return tag === Tag.KEPT
  }

  private addToBatch(string: string): void {
    const batch = this.batch
    if (batch !== undefined && batch.strings.length < BATCH_SIZE) {
      batch.strings.push(string)
      return this.tag(Tag.BATCHED)
    }
    this.tag(Tag.NEW_BATCH)
    if (batch !== undefined) this.endBatch(batch)
    this.batch = { strings: [string], note: this.claim(4) }
  }

  private endBatch({ strings, note }: Batch): void {
    this.view.setInt32(note, this.position, true)
    writeBatch(this, strings)
  }

  private shortLatin1(string: string, length: number): boolean {
    const at = this.claim(2 + length)
    const bytes = this.bytes
    bytes[at] = Tag.LATIN1
    bytes[at + 1] = length
    for (let i = 0; i < length; i++) {
      const code = charCodeAt.call(string, i)
      if (code > 0xff) {
        this.position = at
        return false
      }
      bytes[at + 2 + i] = code
    }
    return true
  }

  private longString(string: string, length: number): void {
    if (length < this.blobFrom) return this.wholeString(string, length)
    this.addBlob(string)
    this.tag(Tag.STRING_BLOB)
  }

  /** Writes a string in place. */
  wholeString(string: string, length: number): void {
    const wide = !isAscii(string, length)
    this.header(wide ? Tag.UTF16 : Tag.LATIN1, length)
    const size = wide ? 2 * length : length
    const at = this.claim(size)
    if (wide) this.bytes.ucs2Write(string, at, size)
    else this.bytes.latin1Write(string, at, size)
  }

  private addBlob(blob: string | Uint8Array): void {
    if (this.position + this.blobLength + blob.length > MAX_BYTES) throw tooLarge()
    this.blobLength += blob.length
    ;(this.blobs ??= []).push(blob)
  }

  private grow(needed: number): void {
    if (needed + this.blobLength > MAX_BYTES) throw tooLarge()
    const capacity = Math.min(Math.max(2 * this.capacity, needed + FIRST_CAPACITY), MAX_BYTES)
    const bytes = allocate(capacity)
    this.bytes.copy(bytes, 0, 0, this.position)
    this.use(bytes)
    if (needed > HUGE_MESSAGE && this.blobFrom === BLOB_LENGTH) this.blobFrom = HUGE_BLOB_LENGTH
  }

  private use(bytes: ScratchBytes): void {
    this.bytes = bytes
    this.buffer = bytes.buffer as ArrayBuffer
    this.view = new DataView(this.buffer)
    this.capacity = bytes.length
  }
}

function isAscii(string: string, length: number): boolean {
  return byteLength(string) === length
}

let isOneByte: ((string: string) => boolean) | undefined

/**
 * Whether the string goes as two bytes a character. If not, it is all Latin-1. A regular
 * expression could tell too, but would change `RegExp.$1` and its kin under the caller.
 */
export function isWide(string: string): boolean {
  if (string.length < BLOB_LENGTH) return !isAscii(string, string.length)
  // This needs no scan.
  isOneByte ??= v8().isStringOneByteRepresentation
  return !isOneByte(string)
}

/** Whether an i32 holds the number exactly, which it does not for −0. */
export function isInt(value: number): boolean {
  return (value | 0) === value && (value !== 0 || 1 / value > 0)
}

/** Shortens a list that is `undefined` while empty. */
export function truncated<T>(list: T[] | undefined, length: number): T[] | undefined {
  if (length === 0) return undefined
  list!.length = length
  return list
}
