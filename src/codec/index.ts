// Values to bytes and back. docs/values.md gives the rules, and format.ts the bytes.

import { types } from 'node:util'
import type { Transferable } from 'node:worker_threads'
import { bufferSize } from './binary.js'
import { Decoder } from './decoder.js'
import { Encoder } from './encoder.js'
import * as Tag from './format.js'
import { checkTransfer, type Parcel } from './parcel.js'
import type { Source } from './reader.js'
import { dataCloneError, describe } from './refusal.js'

export { discard, forward, seize, type Parcel } from './parcel.js'
export type { Source } from './reader.js'
export { isWide } from './writer.js'

/** A message. Copy it out at once: the next encode on this thread may overwrite it. */
export interface Encoded {
  /** Scratch memory, of which the message is the first `length` bytes. */
  readonly buffer: ArrayBuffer
  readonly length: number
  /** Long strings and byte runs, which are not copied into the scratch. */
  readonly blobs: (string | Uint8Array)[] | undefined
  readonly parcel: Parcel | undefined
  /** Roughly the bytes that the message holds, blobs and transferred buffers included. */
  readonly size: number
}

/** Missing while it is at work, so that a getter that encodes gets an encoder of its own. */
let idle: Encoder | undefined

/**
 * Detaches nothing. Throws a `DataCloneError` for what cannot be sent and a `TypeError` for a bad
 * transfer list. A getter's exception passes through.
 */
export function encode(value: unknown, transfer?: readonly unknown[]): Encoded {
  const encoder = take()
  try {
    if (transfer !== undefined) begin(encoder, transfer)
    encoder.value(value)
    return finish(encoder)
  } finally {
    putBack(encoder)
  }
}

/** As `encode`, for a call's arguments: only the list's elements go, and holes as `undefined`. */
export function encodeArgs(args: readonly unknown[], transfer?: readonly unknown[]): Encoded {
  const encoder = take()
  try {
    if (transfer !== undefined) begin(encoder, transfer)
    const length = args.length
    encoder.header(Tag.ARRAY, length)
    for (let i = 0; i < length; i++) encoder.value(args[i])
    return finish(encoder)
  } finally {
    putBack(encoder)
  }
}

/** Never throws: what cannot be sent becomes a `DataCloneError` that describes it. */
export function encodeThrown(thrown: unknown): Encoded {
  try {
    return encode(thrown)
  } catch (failure) {
    const why = messageOf(failure)
    return encode(dataCloneError(`The call threw ${describe(thrown)}, which was lost. ${why}`))
  }
}

/** Reads what any of the three wrote. `values` are the parcel's, as received. */
export function decode(source: Source, values: unknown[] | undefined): unknown {
  // The commonest results need no decoder.
  const { start } = source
  const tag = source.bytes[start]
  if (tag === Tag.INT) return source.view.getInt32(start + 1, true)
  if (tag === Tag.DOUBLE) return source.view.getFloat64(start + 1, true)
  return tag === Tag.UNDEFINED ? undefined : new Decoder(source, values).value()
}

function take(): Encoder {
  const encoder = idle ?? new Encoder()
  idle = undefined
  return encoder
}

function putBack(encoder: Encoder): void {
  encoder.reset()
  idle = encoder
}

function begin(encoder: Encoder, transfer: readonly unknown[]): void {
  const moved = checkTransfer(transfer)
  if (moved.size === 0) return
  encoder.moved = moved
  encoder.parceled = [...moved.keys()]
}

function finish(encoder: Encoder): Encoded {
  encoder.end()
  const { buffer, position: length, blobs, parceled } = encoder
  let size = length + encoder.blobLength
  let parcel: Parcel | undefined
  if (parceled !== undefined) {
    const transfer = parceled.slice(0, encoder.moved?.size ?? 0) as Transferable[]
    for (const item of transfer) if (types.isArrayBuffer(item)) size += bufferSize(item)
    parcel = { values: parceled, transfer }
  }
  return { buffer, length, blobs, parcel, size }
}

function messageOf(failure: unknown): string {
  try {
    return (failure as Error).message.slice(0, 500)
  } catch {
    return `A getter threw ${describe(failure)}`
  }
}
