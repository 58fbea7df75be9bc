// The producer's end of a `stream`.

import { wrongType } from '../check.js'
import type { Encoded } from '../codec/index.js'
import { readNow, scheduleEagerPoll, yieldToEventLoop } from '../message/inbox.js'
import { native } from '../native.js'
import { link } from './link.js'
import { encodeResult, sendToCaller } from './results.js'
import { type Running, within } from './running.js'

const { Continue, Yield, Pause } = native.Flow

type Source = Partial<AsyncIterable<unknown> & Iterable<unknown>>

/** Sends the values of what a stream's target returned, until it ends or is cancelled. */
export async function produce(call: Running, result: unknown): Promise<void> {
  const source = (result instanceof Promise ? await result : result) as Source | undefined
  if (call.cancelled) return await closeUnread(source)
  const openAsync = source?.[Symbol.asyncIterator]
  const open = openAsync ?? source?.[Symbol.iterator]
  if (typeof open !== 'function' || typeof source !== 'object') {
    throw wrongType("The result of a stream's target", 'a generator or an async generator', source)
  }
  const iterator: Iterator<unknown> | AsyncIterator<unknown> = Reflect.apply(open, source, [])
  const next = (): ReturnType<typeof iterator.next> => iterator.next()
  const send = ({ length, buffer }: Encoded, flags: number): number =>
    native.workerYield(link.worker, call.id, flags, length, buffer)
  let suspendedAtYield = false
  try {
    while (!call.cancelled) {
      suspendedAtYield = false
      const pending = within(call, next)
      const step = openAsync ? await pending : (pending as IteratorResult<unknown>)
      if (step.done) return
      suspendedAtYield = true
      const value = step.value instanceof Promise ? await step.value : step.value
      const flow = sendToCaller(call, encodeResult(value), send)
      if (flow === Continue) continue
      if (flow === Yield) {
        await new Promise<void>(yieldToEventLoop)
      } else if (flow === Pause) {
        // It has given up its slot.
        scheduleEagerPoll()
        await new Promise<void>((resolve) => (call.resume = resolve))
      } else {
        while (!call.cancelled && readNow());
        break
      }
    }
  } finally {
    if (suspendedAtYield) await cleanUp(call, iterator)
  }
}

async function cleanUp(
  call: Running,
  iterator: Iterator<unknown> | AsyncIterator<unknown>,
): Promise<void> {
  call.cleanUpThrew = true
  await iterator.return?.()
  call.cleanUpThrew = false
}

/** A Node stream or a web stream may hold a file or a socket before anything has been read. */
async function closeUnread(source: unknown): Promise<void> {
  const { destroy, cancel, return: close } = Object(source) as Record<string, unknown>
  const method = [destroy, cancel, close].find((each) => typeof each === 'function')
  if (method !== undefined) await Reflect.apply(method, source, [])
}
