import { readBatch } from './batch.js'
import type { ScratchBytes } from './scratch.js'

/** A message as received. */
export interface Source {
  /** Covers its whole `ArrayBuffer`. May be replaced between messages. */
  readonly bytes: Buffer
  /** Over the same memory. */
  readonly view: DataView
  /** Where the message begins. */
  readonly start: number
  /** Takes the next blob. */
  takeString(): string
  /** Copies the next blob into `target`, whose length is the blob's. */
  takeBytes(target: Uint8Array): void
}

const fromCodes = String.fromCharCode

/** Reads what a `Writer` wrote. */
export class Reader {
  declare readonly source: Source
  declare readonly bytes: ScratchBytes
  declare readonly view: DataView
  declare position: number
  /** The current batch of strings, how many have been taken, and where its bytes end. */
  declare private batch: string[] | undefined
  declare private taken: number
  declare private batchEnd: number

  static {
    // Fields are assigned, which is quicker than defining them, so no setter may be inherited.
    Object.setPrototypeOf(this.prototype, null)
  }

  constructor(source: Source) {
    this.source = source
    this.bytes = source.bytes as ScratchBytes
    this.view = source.view
    this.position = source.start
    this.batch = undefined
    this.taken = 0
    this.batchEnd = 0
  }

  /** Passes over `size` bytes and returns where they start. */
  skip(size: number): number {
    const at = this.position
    this.position = at + size
    return at
  }

  byte(): number {
    return this.bytes[this.position++]!
  }

  count(): number {
    const count = this.byte()
    return count < 255 ? count : this.int() >>> 0
  }

  int(): number {
    return this.view.getInt32(this.skip(4), true)
  }

  double(): number {
    return this.view.getFloat64(this.skip(8), true)
  }

  batched(): string {
    return this.batch![this.taken++]!
  }

  newBatch(): string {
    if (this.batch !== undefined) this.position = this.batchEnd
    const batchStart = this.source.start + this.int()
    const position = this.position
    this.position = batchStart
    this.batch = readBatch(this)
    this.taken = 0
    this.batchEnd = this.position
    this.position = position
    return this.batched()
  }

  utf16(): string {
    const size = 2 * this.count()
    const at = this.skip(size)
    return this.bytes.ucs2Slice(at, at + size)
  }

  latin1(): string {
    const length = this.count()
    const at = this.skip(length)
    if (length > 12) return this.bytes.latin1Slice(at, at + length)
    return shortLatin1(this.bytes, at, length)
  }
}

/**
 * Makes a string of up to 12 characters, several times quicker than a call into Node. Without this
 * and the writer's loop, a small record takes 27% longer to encode and decode.
 */
// prettier-ignore
function shortLatin1(b: Uint8Array, i: number, length: number): string {
  switch (length) {
    case 0: return ''
    case 1: return fromCodes(b[i]!)
    case 2: return fromCodes(b[i]!, b[i + 1]!)
    case 3: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!)
    case 4: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!)
    case 5: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!)
    case 6: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!, b[i + 5]!)
    case 7: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!, b[i + 5]!, b[i + 6]!)
    case 8: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!, b[i + 5]!, b[i + 6]!, b[i + 7]!)
    case 9: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!, b[i + 5]!, b[i + 6]!, b[i + 7]!, b[i + 8]!)
    case 10: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!, b[i + 5]!, b[i + 6]!, b[i + 7]!, b[i + 8]!, b[i + 9]!)
    case 11: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!, b[i + 5]!, b[i + 6]!, b[i + 7]!, b[i + 8]!, b[i + 9]!, b[i + 10]!)
    default: return fromCodes(b[i]!, b[i + 1]!, b[i + 2]!, b[i + 3]!, b[i + 4]!, b[i + 5]!, b[i + 6]!, b[i + 7]!, b[i + 8]!, b[i + 9]!, b[i + 10]!, b[i + 11]!)
  }
}
