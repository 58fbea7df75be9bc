// Runs the `main` functions that workers ask for, and sends back what they give.

import { encode, encodeArgs, type Encoded, encodeThrown } from '../codec/index.js'
import { WakepoolError } from '../errors.js'
import type { Frame } from '../message/frame.js'
import { hooks, on } from '../message/inbox.js'
import { EMPTY, reach, stageFor } from '../message/stage.js'
import { thisThread } from '../message/thread.js'
import { native } from '../native.js'
import { rootScope } from '../scope.js'
import type { Client } from './client.js'
import { pending } from './pending.js'

const { Outcome } = native

/** By pool, the owner's clients that other threads may have handles on. They are never collected. */
export const sentClients = new Map<number, Client>()
/** By pool, how many functions are running, or have returned a promise that is pending. */
const owed = new Map<number, number>()

let refusing = false

/** Runs `code`, and has the requests that it comes upon count as cancelled. */
export function refuseRequestsDuring(code: () => void): void {
  refusing = true
  try {
    code()
  } finally {
    refusing = false
  }
}

function owe(pool: number, change: number): void {
  const count = (owed.get(pool) ?? 0) + change
  if (count === 0) owed.delete(pool)
  else owed.set(pool, count)
}

function reply(to: number, request: number, outcome: number, value: Encoded): void {
  const encoded = reach(to, value)
  native.sendReply(to, request, outcome, stageFor(to, encoded), encoded.buffer, encoded.length)
}

const has = (functions: object | undefined, name: string): boolean =>
  functions !== undefined &&
  Object.hasOwn(functions, name) &&
  typeof Reflect.get(functions, name) === 'function'

function serve(frame: Frame): void {
  const [pool, id, from, request] = [frame.field(0), frame.field(1), frame.field(2), frame.field(3)]
  const call = pending.get(id)
  if (refusing || (id !== 0 && call === undefined)) {
    frame.skip()
    return reply(from, request, Outcome.Cancelled, EMPTY)
  }
  const settle = (outcome: number, value: unknown): void => {
    try {
      reply(
        from,
        request,
        outcome,
        outcome === Outcome.Returned ? encode(value) : encodeThrown(value),
      )
    } catch (error) {
      reply(from, request, Outcome.Threw, encodeThrown(error))
    }
    owe(pool, -1)
  }
  owe(pool, 1)
  try {
    const [name, ...args] = frame.value() as [string, ...unknown[]]
    const holders = [call?.extras?.main, (sentClients.get(pool) ?? call?.client)?.main]
    const holder = holders.find((each) => has(each, name))
    const owner = call?.client.info.owner ?? thisThread
    if (holder === undefined && owner !== thisThread) {
      const encoded = reach(owner, encodeArgs([name, ...args]))
      native.sendRequest(
        owner,
        pool,
        0,
        from,
        request,
        stageFor(owner, encoded),
        encoded.buffer,
        encoded.length,
      )
      return owe(pool, -1)
    }
    if (holder === undefined) throw noFunction(name, holders)
    const scope = call?.extras?.scope ?? rootScope
    const result = scope.runInAsyncScope(() =>
      Reflect.apply(Reflect.get(holder, name), holder, args),
    ) as unknown
    if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function')
      return settle(Outcome.Returned, result)
    Promise.resolve(result).then(
      (value) => settle(Outcome.Returned, value),
      (error) => settle(Outcome.Threw, error),
    )
  } catch (error) {
    settle(Outcome.Threw, error)
  }
}

function noFunction(name: string, holders: (object | undefined)[]): WakepoolError {
  const names = holders.flatMap((each) => Object.keys(each ?? {}))
  return new WakepoolError(
    'ERR_WAKEPOOL_NO_EXPORT',
    `The main option has no function ${JSON.stringify(name)}. It has: ${names.join(', ') || 'none'}.`,
  )
}

/** Cancels the blocking calls that wait on a function which cannot finish while this thread is blocked. */
function cancelStuckCalls(): void {
  if (owed.size === 0) return
  for (const call of pending.filter((each) => each.blocking && owed.has(each.client.info.id))) {
    if (!native.callerIsStuck(call.client.handle, call.id)) continue
    const message =
      'This blocking call cannot go on until a main function finishes, and that needs the thread ' +
      'which it blocks. Make the function synchronous, or await run() instead of runSync(); ' +
      'in a task, use runAsync, as for fromPromise.'
    return call.abort(new WakepoolError('ERR_WAKEPOOL_NEEDS_EVENT_LOOP', message), true)
  }
}

on(native.FrameKind.Request, serve)
hooks.stalled = cancelStuckCalls
