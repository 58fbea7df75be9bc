// What only a port can carry: transfers and host objects.

import { types } from 'node:util'
import {
  isMarkedAsUntransferable,
  MessageChannel,
  MessagePort,
  type Transferable,
} from 'node:worker_threads'
import { wrongType } from '../check.js'
import { bufferSize, bytesOf } from './binary.js'
import { clone } from './clone.js'
import { lineageOf } from './lineage.js'

/** Goes as `port.postMessage(values, transfer)`. */
export interface PortValues {
  values: unknown[]
  /** The first of `values`. */
  transfer: Transferable[]
}

/** Checks a transfer list, and gives each item that will move its index in the port values. */
export function checkTransfer(list: readonly unknown[]): Map<unknown, number> {
  if (!Array.isArray(list)) throw wrongType('transfer', 'an array', list)
  const moved = new Map<unknown, number>()
  for (let i = 0; i < list.length; i++) {
    const item: unknown = list[i]
    if (types.isArrayBuffer(item)) {
      // Node forbids detaching some buffers, such as the store that small Buffers share.
      if (isMarkedAsUntransferable(item)) continue
      // Throws if it is detached already.
      if (bufferSize(item) === 0) bytesOf(item)
    } else if (!isTransferable(item)) {
      const expected = ArrayBuffer.isView(item)
        ? "a view's .buffer"
        : 'an ArrayBuffer, a MessagePort or another transferable object'
      throw wrongType(`transfer[${i}]`, expected, item)
    }
    if (moved.has(item)) throw new TypeError(`transfer[${i}] is a duplicate of an earlier item`)
    moved.set(item, moved.size)
  }
  return moved
}

function isTransferable(item: unknown): boolean {
  if (typeof item !== 'object' || item === null || types.isProxy(item)) return false
  return lineageOf(Object.getPrototypeOf(item)).transferable
}

/** Clones port values now, so that they can be posted later. This is what detaches. */
export function clonePortValues({ values, transfer }: PortValues): PortValues {
  const clones = moveLoneBuffer(values, transfer) ?? clone(values, transfer)
  return { values: clones, transfer: clones.slice(0, transfer.length) as Transferable[] }
}

/** The usual transfer needs no port. With two buffers, a refusal could leave one of them detached. */
function moveLoneBuffer(values: unknown[], transfer: Transferable[]): unknown[] | undefined {
  const [buffer, ...rest] = values
  if (transfer.length !== 1 || !types.isArrayBuffer(buffer)) return undefined
  if (rest.some((value) => typeof value === 'object')) return undefined
  try {
    return [ArrayBuffer.prototype.transfer.call(buffer), ...rest]
  } catch {
    // A port refuses it too, with the error that users expect.
    return undefined
  }
}

/** Posts what `clonePortValues` gave. */
export function forward(port: MessagePort, cloned: PortValues): void {
  try {
    port.postMessage(cloned.values, cloned.transfer)
  } catch {
    cloned.values = cloned.values.map((each) => (each instanceof MessagePort ? renew(each) : each))
    port.postMessage(
      cloned.values,
      cloned.values.slice(0, cloned.transfer.length) as Transferable[],
    )
  }
}

/** A port closes while it waits here if its other end does, and has no message left to give. */
function renew(port: MessagePort): MessagePort {
  try {
    return clone(port, [port])
  } catch {
    const { port1, port2 } = new MessageChannel()
    port2.close()
    return port1
  }
}

/** Releases port values that were cloned or received, so that their other ends hear of it. */
export function discard(values: unknown[]): void {
  for (const value of values) if (isTransferable(value)) release(value as object).catch(() => {})
}

async function release(value: object): Promise<unknown> {
  if (value instanceof MessagePort) return value.close()
  const { ReadableStream, TransformStream, WritableStream } =
    process.getBuiltinModule('node:stream/web')
  if (value instanceof ReadableStream) return value.cancel()
  if (value instanceof WritableStream) return value.abort()
  if (value instanceof TransformStream) {
    return Promise.all([value.readable.cancel(), value.writable.abort()])
  }
  // A FileHandle, for one.
  return (value as Partial<AsyncDisposable>)[Symbol.asyncDispose]?.()
}
