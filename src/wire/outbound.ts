import type { MessagePort } from 'node:worker_threads'
import { type Encoded, isWide, type PortValues } from '../codec/index.js'
import { native } from '../native.js'
import { MAX_DETAIL } from './kind.js'

const HAS_PARCEL = 0x80
const HAS_BLOBS = 0x100

/**
 * Readies what travels beside a message's bytes, and returns the tag to send them with, which
 * must happen next. The parcel goes to `port`; without one, posting it is up to the caller.
 */
export function stage(kind: number, encoded: Encoded, port?: MessagePort): number {
  const { blobs } = encoded
  const parcel = parcelOf(encoded)
  let tag = kind
  if (blobs !== undefined) {
    for (const [index, blob] of blobs.entries()) {
      if (typeof blob === 'string') native.blobStageString(index, blob, isWide(blob))
      else native.blobStageBytes(index, blob)
    }
    tag |= HAS_BLOBS
  }
  // Last, because a parcel without its message would put the port out of step.
  if (parcel !== undefined) {
    try {
      port?.postMessage(parcel.values, parcel.transfer)
    } catch (error) {
      native.blobFreeSpares()
      throw error
    }
    tag |= HAS_PARCEL
  }
  return tag
}

/** The port values, and last among them the list of shared memory. */
export function parcelOf({ portValues, shared }: Encoded): PortValues | undefined {
  if (portValues === undefined && shared === undefined) return undefined
  return { values: [...(portValues?.values ?? []), shared], transfer: portValues?.transfer ?? [] }
}

export function weigh(encoded: Encoded): number {
  return Math.min(encoded.size, MAX_DETAIL)
}
