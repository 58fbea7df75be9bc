// The values that only a port can carry, by the ids that `attachment.rs` tracks them under.

import { types } from 'node:util'
import {
  MessageChannel,
  MessagePort,
  receiveMessageOnPort,
  type Transferable,
} from 'node:worker_threads'
import { clonePortValues, discard, forward, type PortValues } from '../codec/index.js'
import { native } from '../native.js'
import { connect, portTo, postSharedMemory, receive, received } from './ports.js'
import { thisThread } from './thread.js'

const { Transferred, Cloned, Shared } = native.AttachmentKind

/** Port values that this thread has taken, and keeps until a worker wants them. */
const kept = new Map<number, () => PortValues>()
const sharedIds = new WeakMap<object, number>()

function lost(): Error {
  return new DOMException(
    'A transfer or a host object could not be rebuilt on this thread',
    'DataCloneError',
  )
}

/** Adds port values to the staged payload, and returns their id. They must be posted or kept next. */
export function stagePortValues({ values, transfer }: PortValues): number {
  const id = native.stageAttachment(0, transfer.length > 0 ? Transferred : Cloned, thisThread, 0)
  values.push(id)
  return id
}

/** This is what detaches. */
export function postPortValues(id: number, { values, transfer }: PortValues, to: number): void {
  portTo(to)?.postMessage(values, transfer)
  native.attachmentPosted(id, thisThread, to)
}

/** This detaches too. */
export function keepPortValues(id: number, portValues: PortValues): void {
  const { values, transfer } = portValues
  if (transfer.every((item) => types.isArrayBuffer(item) || item instanceof MessagePort)) {
    const cloned = clonePortValues(portValues)
    return void kept.set(id, () => cloned)
  }
  // A server or a socket that was rebuilt here would take what comes for it, so these wait in a port.
  const { port1, port2 } = new MessageChannel()
  try {
    port1.postMessage(values, transfer)
  } finally {
    port1.close()
  }
  const { length } = transfer
  kept.set(id, () => {
    const clones = receiveMessageOnPort(port2)!.message as unknown[]
    port2.close()
    return { values: clones, transfer: clones.slice(0, length) as Transferable[] }
  })
}

/** For a payload that is about to be decoded. */
export function takePortValues(id: number, from: number, kind: number): unknown[] {
  const values = from === thisThread ? kept.get(id)?.().values : receive(from, id)
  if (kind === Transferred) kept.delete(id)
  received.delete(id)
  if (values === undefined) throw lost()
  return values
}

/** Adds shared memory to the staged payload, and returns its id. */
export function stageSharedMemory(memory: object): number {
  const known = sharedIds.get(memory) ?? 0
  const size = known === 0 && types.isSharedArrayBuffer(memory) ? memory.byteLength : 0
  const id = native.stageAttachment(known, Shared, thisThread, size)
  if (id === known) return id
  sharedIds.set(memory, id)
  received.set(id, [memory, id])
  return id
}

export function shareMemory(id: number, to: number): void {
  const message = receive(thisThread, id)
  if (message !== undefined) postSharedMemory(to, message)
  native.attachmentPosted(id, thisThread, to)
}

/** For a payload that is about to be decoded. */
export function sharedMemory(id: number, from: number): object {
  const memory = (received.get(id) ?? receive(from, id))?.[0] as object | undefined
  if (memory === undefined) throw lost()
  sharedIds.set(memory, id)
  return memory
}

export function onWant(id: number, to: number): void {
  if (!kept.has(id)) {
    if (native.attachmentBeginPost(id, to)) shareMemory(id, to)
    return
  }
  connect(to, () => {
    const [port, open] = [portTo(to), kept.get(id)]
    if (port === undefined || open === undefined || !native.attachmentBeginPost(id, to)) return
    try {
      const portValues = open()
      if (portValues.transfer.length > 0) kept.delete(id)
      forward(port, portValues)
    } catch {
      // The worker finds them missing, and fails the call.
    }
    native.attachmentPosted(id, thisThread, to)
  })
}

export function onRelease(id: number, from: number): void {
  const open = kept.get(id)
  kept.delete(id)
  const values = open === undefined ? receive(from, id) : open().values
  received.delete(id)
  if (values !== undefined) discard(values)
}
