// Values to bytes and back. docs/values.md gives the rules, and format.ts the bytes.

import { types } from 'node:util'
import type { Transferable } from 'node:worker_threads'
import { bufferSize } from './binary.js'
import { Decoder, startStack } from './decoder.js'
import { Encoder } from './encoder.js'
import type { Flat } from './flat.js'
import * as Tag from './format.js'
import { checkTransfer, type PortValues } from './port-values.js'
import type { Source } from './reader.js'
import { dataCloneError, describe } from './refusal.js'

export { clone } from './clone.js'
export { encodeKey, FlatSource } from './flat.js'
export { NATIVE, registerNative } from './natives.js'
export { clonePortValues, discard, forward, type PortValues } from './port-values.js'
export type { Source } from './reader.js'
export { isWide } from './writer.js'

/**
 * A message. Its bytes stay valid until the next encode on this thread, so copy them out before
 * any user code runs. The codec runs none once it has written them.
 */
export interface Encoded {
  /** Scratch memory, of which the message is the first `length` bytes. */
  readonly buffer: ArrayBuffer
  readonly length: number
  /** Long strings and byte runs, which are not copied into the scratch. */
  readonly blobs: (string | Uint8Array)[] | undefined
  /** Transfers and host objects, which only a port can carry. */
  readonly portValues: PortValues | undefined
  /** The `SharedArrayBuffer`s and shared `WebAssembly.Memory` objects, each once. Never a view. */
  readonly shared: object[] | undefined
  /** The ids of the native objects. They must be kept alive until the message has been decoded. */
  readonly natives: number[] | undefined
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
    encoder.elements(args, args.length, undefined)
    return finish(encoder)
  } finally {
    putBack(encoder)
  }
}

/** A flat message of a number is always this byte and an f64, so that Rust can add to it. */
export const FLAT_NUMBER = Tag.DOUBLE

/** As `encode`, for a value that a `SharedMap` stores. It refuses all that is not bytes. */
export function encodeFlat(value: unknown): Flat {
  const encoder = take()
  try {
    encoder.refuseBlobs()
    if (typeof value === 'number') encoder.taggedDouble(FLAT_NUMBER, value)
    else encoder.value(value)
    encoder.end()
    const { portValues, shared, natives } = encoder
    if ((portValues ?? shared ?? natives) === undefined) {
      return { buffer: encoder.buffer, length: encoder.position }
    }
    const what = portValues
      ? describe(portValues[0])
      : shared
        ? 'shared memory'
        : 'a pool, an actor or a SharedMap'
    throw dataCloneError(`A SharedMap holds only data that can be copied, not ${what}`)
  } finally {
    putBack(encoder)
  }
}

/** Never throws: what cannot be sent becomes a `DataCloneError` that describes it. */
export function encodeThrown(thrown: unknown, subject = 'The call threw'): Encoded {
  try {
    return encode(thrown)
  } catch (failure) {
    const why = messageOf(failure)
    return encode(dataCloneError(`${subject} ${describe(thrown)}, which was lost. ${why}`))
  }
}

/** Reads what any of the three wrote. `values` and `shared` are the message's lists, as received. */
export function decode(
  source: Source,
  values: unknown[] | undefined,
  shared: readonly object[] | undefined,
): unknown {
  // The commonest results need no decoder.
  const { start } = source
  const tag = source.bytes[start]
  if (tag === Tag.INT) return source.view.getInt32(start + 1, true)
  if (tag === Tag.DOUBLE) return source.view.getFloat64(start + 1, true)
  return tag === Tag.UNDEFINED ? undefined : new Decoder(source, values, shared).value()
}

/** A decoding that can be paused. */
export interface Slices {
  /**
   * Decodes until the message ends or `shouldYield` says to stop, and returns whether it has ended.
   * It asks every few hundred values. One string or buffer is never divided, however long.
   */
  step(shouldYield: () => boolean): boolean
  /** What `decode` would have returned, once `step` has returned true. */
  readonly value: unknown
}

/** As `decode`, in steps. The source's bytes and blobs must stay as they are until the last. */
export function decodeInSlices(
  source: Source,
  values: unknown[] | undefined,
  shared: readonly object[] | undefined,
): Slices {
  const decoder = new Decoder(source, values, shared)
  const slices = {
    value: undefined as unknown,
    step: (shouldYield: () => boolean) => decoder.fill(stack, shouldYield),
  }
  const stack = startStack((value) => (slices.value = value))
  return slices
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
  encoder.portValues = [...moved.keys()]
}

function finish(encoder: Encoder): Encoded {
  encoder.end()
  const { buffer, position: length, blobs, portValues: values, shared, natives } = encoder
  const portValues = values && withTransfer(values, encoder.moved?.size ?? 0)
  const size = length + encoder.blobLength + (portValues ? transferredSize(portValues) : 0)
  return { buffer, length, blobs, portValues, shared, natives, size }
}

function withTransfer(values: unknown[], moved: number): PortValues {
  return { values, transfer: values.slice(0, moved) as Transferable[] }
}

function transferredSize({ transfer }: PortValues): number {
  let size = 0
  for (const item of transfer) if (types.isArrayBuffer(item)) size += bufferSize(item)
  return size
}

function messageOf(failure: unknown): string {
  try {
    return (failure as Error).message.slice(0, 500)
  } catch {
    return `A getter threw ${describe(failure)}`
  }
}
