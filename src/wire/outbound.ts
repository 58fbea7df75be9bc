import type { MessagePort } from 'node:worker_threads'
import type { Encoded } from '../codec/index.js'
import { native } from '../native.js'
import { MAX_DETAIL } from './kind.js'

const HAS_PARCEL = 0x80
const HAS_BLOBS = 0x100
const BEYOND_LATIN1 = /[\u0100-\uffff]/

/**
 * Readies what travels beside a message's bytes, and returns the tag to send them with, which
 * must happen next. The parcel goes to `port`; without one, posting it is up to the caller.
 */
export function stage(kind: number, encoded: Encoded, port?: MessagePort): number {
  const { blobs, parcel } = encoded
  let tag = kind
  if (parcel !== undefined) {
    port?.postMessage(parcel.values, parcel.transfer)
    tag |= HAS_PARCEL
  }
  if (blobs !== undefined) {
    for (const blob of blobs) {
      if (typeof blob === 'string') native.blobStageString(blob, BEYOND_LATIN1.test(blob))
      else native.blobStageBytes(blob)
    }
    tag |= HAS_BLOBS
  }
  return tag
}

export function weigh(encoded: Encoded): number {
  return Math.min(encoded.size, MAX_DETAIL)
}
