// Readies what travels beside a payload's bytes. The export that sends it must be called next.

import { discard, encode, type Encoded, encodeThrown, isWide } from '../codec/index.js'
import { native } from '../native.js'
import {
  keepPortValues,
  onRelease,
  onWant,
  postPortValues,
  shareMemory,
  stagePortValues,
  stageSharedMemory,
} from './attachments.js'
import { block, on } from './inbox.js'
import { connect, onConnect, onConnected, portTo, receive } from './ports.js'
import { thisThread } from './thread.js'

const { Flag, FrameKind } = native

/** A payload with no value. */
export const EMPTY: Encoded = {
  ...encode(undefined),
  buffer: new ArrayBuffer(0),
  length: 0,
  size: 0,
}

export function hasExtras({ blobs, portValues, shared, natives }: Encoded): boolean {
  return (
    blobs !== undefined || portValues !== undefined || shared !== undefined || natives !== undefined
  )
}

/**
 * Stages a payload's extras, and passes `share` the id of each piece of shared memory.
 * Returns the id of its port values, or 0. Nothing is detached.
 */
export function stageExtras(encoded: Encoded, share: (id: number) => void): number {
  const { blobs, portValues, shared, natives } = encoded
  native.stageBegin(encoded.size - encoded.length)
  blobs?.forEach((blob, index) => {
    if (typeof blob === 'string') native.blobStageString(index, blob, isWide(blob))
    else native.blobStageBytes(index, blob)
  })
  natives?.forEach((id) => native.stageNative(id))
  shared?.forEach((memory) => share(stageSharedMemory(memory)))
  return portValues === undefined ? 0 : stagePortValues(portValues)
}

/** Returns the payload as it must be sent, once there is a port for it to thread `to`. */
export function reach(to: number, encoded: Encoded): Encoded {
  if (encoded.portValues === undefined || to === thisThread || portTo(to) !== undefined)
    return encoded
  // Events are handled meanwhile, which may encode other values.
  const copy = { ...encoded, buffer: encoded.buffer.slice(0, encoded.length) }
  const state = { connected: false }
  connect(to, () => (state.connected = true))
  while (!state.connected) block(Infinity)
  return copy
}

/** Stages a payload that `reach` gave, posts its attachments, and returns its flags. */
export function stageFor(to: number, encoded: Encoded): number {
  if (!hasExtras(encoded)) return 0
  const id = stageExtras(
    encoded,
    (memory) => native.attachmentIsOn(memory, to) || shareMemory(memory, to),
  )
  const { portValues } = encoded
  if (portValues === undefined) return Flag.Extras
  if (to === thisThread) keepPortValues(id, portValues)
  else if (portTo(to) === undefined) discard(portValues.transfer)
  else postPortValues(id, portValues, to)
  return Flag.Extras
}

/** The last three arguments of an export that takes a reason or an error for any thread to read. */
export function stageReason(reason: unknown): [flags: number, length: number, buffer: ArrayBuffer] {
  let encoded = encodeThrown(reason, 'The reason was')
  if (encoded.portValues !== undefined || encoded.shared !== undefined) {
    const { name, message, stack, code } = reason as NodeJS.ErrnoException
    const bare = Error.isError(reason)
      ? Object.assign(new Error(message), { name, stack, code })
      : undefined
    encoded = encodeThrown(bare)
  }
  return [stageFor(thisThread, encoded), encoded.length, encoded.buffer]
}

on(FrameKind.Want, (frame) => onWant(frame.field(0), frame.field(1)))
on(FrameKind.Posted, (frame) => void receive(frame.field(0), undefined))
on(FrameKind.Release, (frame) => onRelease(frame.field(0), frame.field(1)))
on(FrameKind.Connect, (frame) => onConnect(frame.field(0), frame.field(1), frame.field(2)))
on(FrameKind.Connected, (frame) => onConnected(frame.field(0)))
