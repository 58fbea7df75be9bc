// The message ports between this thread and others. They carry only attachments.
// A message is an array whose last item is its attachment's id.

import {
  BroadcastChannel,
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
} from 'node:worker_threads'
import { native } from '../native.js'
import { inbox, thisThread } from './thread.js'

/** An attachment's id or, for the end of a new channel, the two threads that it joins. */
type Id = number | string

/** By thread. A thread and its owner use one port both ways. Other pairs have one for each. */
const outgoing = new Map<number, MessagePort>()
const incoming = new Map<number, MessagePort>()
const connecting = new Map<number, { port: MessagePort; callbacks: (() => void)[] }>()
/** Where any thread can post shared memory to this one, with no help from a third. */
let channel: BroadcastChannel | undefined

/** The messages that have been received, and not yet used up. */
export const received = new Map<Id, unknown[]>()

export function addPort(thread: number, port: MessagePort): void {
  outgoing.set(thread, port)
  incoming.set(thread, port)
}

/** What that thread has posted can still be received. */
export function removePort(thread: number): void {
  receive(thread, undefined)
  incoming.get(thread)?.close()
  incoming.delete(thread)
  outgoing.delete(thread)
}

export function portTo(thread: number): MessagePort | undefined {
  return outgoing.get(thread)
}

function store(message: unknown[]): void {
  received.set(message.at(-1) as Id, message)
}

/** Reads what `from` has posted, as far as the message with this id, and returns that. */
export function receive(from: number, id: Id | undefined): unknown[] | undefined {
  for (const port of [incoming.get(from), channel as MessagePort | undefined]) {
    while (port !== undefined && !received.has(id!) && receiveOne(port));
  }
  return received.get(id!)
}

/** Returns whether the port had a message. */
export function receiveOne(port: MessagePort): boolean {
  try {
    const next = receiveMessageOnPort(port)
    if (next === undefined) return false
    store(next.message)
  } catch {
    // Node could not rebuild that message. Whoever needs it finds it missing.
  }
  return true
}

const channelName = (thread: number): string => `${__filename} ${thread}`

/** A thread must do this before any but its owner or its own workers can know of it. */
export function listenForSharedMemory(): void {
  if (channel !== undefined) return
  channel = new BroadcastChannel(channelName(thisThread))
  channel.onmessage = (event) => store((event as MessageEvent).data)
  channel.unref()
}

/** For a thread with no pool and no handle left, to which no other can post. */
export function stopListeningForSharedMemory(): void {
  channel?.close()
  channel = undefined
}

export function postSharedMemory(to: number, message: unknown[]): void {
  const port = outgoing.get(to)
  if (port !== undefined) return port.postMessage(message)
  // Left open, it would also be sent what others post to that thread.
  const theirs = new BroadcastChannel(channelName(to))
  theirs.postMessage(message)
  theirs.close()
}

/** Calls back once there is a port to that thread, or it has ended. The far end goes by way of owners. */
export function connect(to: number, callback: () => void): void {
  if (outgoing.has(to)) return callback()
  const pending = connecting.get(to)
  if (pending !== undefined) return void pending.callbacks.push(callback)
  const { port1: port, port2 } = new MessageChannel()
  connecting.set(to, { port, callbacks: [callback] })
  passOn(port2, thisThread, to)
}

function passOn(port: MessagePort, from: number, to: number): void {
  const hop = native.inboxNextHop(inbox, to)
  const next = hop === null ? undefined : outgoing.get(hop)
  next?.postMessage([port, `${from} ${to}`], [port])
  if (next !== undefined && native.sendConnect(hop!, from, to, thisThread)) return
  port.close()
  native.sendConnected(from, to)
}

export function onConnect(from: number, to: number, via: number): void {
  const id = `${from} ${to}`
  const port = receive(via, id)?.[0] as MessagePort | undefined
  received.delete(id)
  if (port !== undefined && to !== thisThread) return passOn(port, from, to)
  if (port !== undefined) keep(incoming, from, port)
  native.sendConnected(from, to)
}

export function onConnected(to: number): void {
  const { port, callbacks } = connecting.get(to)!
  connecting.delete(to)
  keep(outgoing, to, port)
  if (native.inboxNextHop(inbox, to) === null) outgoing.delete(to)
  for (const callback of callbacks) callback()
}

/** A port closes when the other thread has ended, and its messages have been read. */
function keep(ports: Map<number, MessagePort>, thread: number, port: MessagePort): void {
  ports.set(thread, port)
  port.once('close', () => ports.delete(thread))
}
