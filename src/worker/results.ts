// Encodes what a target returned or yielded, and readies it for the call's caller.

import { discard, encode, type Encoded } from '../codec/index.js'
import { EMPTY, hasExtras, reach, stageFor } from '../message/stage.js'
import { thisThread } from '../message/thread.js'
import { native } from '../native.js'
import { link } from './link.js'
import { watchMovedStreams } from './moved-streams.js'
import { host, type Running } from './running.js'

export function encodeResult(value: unknown): Encoded {
  const transfer = host.hasMoved ? host.moved.get(value as object) : undefined
  if (transfer !== undefined) host.moved.delete(value as object)
  return encode(value, transfer)
}

/** Stages a payload's extras, and passes it to `send` with its flags. */
export function sendToCaller<T>(
  call: Running,
  encoded: Encoded,
  send: (encoded: Encoded, flags: number) => T,
): T {
  if (!hasExtras(encoded)) return send(encoded, 0)
  const { portValues, shared } = encoded
  // Blobs and natives need no port, and so no destination.
  const to =
    portValues === undefined && shared === undefined
      ? thisThread
      : native.workerCallerOf(link.worker, call.id)
  if (to === null) {
    discard(portValues?.transfer ?? [])
    return send(EMPTY, 0)
  }
  if (portValues !== undefined) watchMovedStreams(portValues)
  const reached = reach(to, encoded)
  return send(reached, stageFor(to, reached))
}
