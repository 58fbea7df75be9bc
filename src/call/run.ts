// The ways to wait for one result: by promise, by blocking, and as a task.

import { isOrphaned } from '../message/failures.js'
import { block, counts } from '../message/inbox.js'
import { native } from '../native.js'
import { isBlocking, keepStack, PENDING, pollFn, type Task, type Waker } from '../task/index.js'
import type { Client } from './client.js'
import { Call } from './pending.js'
import { addCallerStack, rejection } from './stacks.js'
import { calls, type Trace, trace } from './trace.js'

const { WholeTimeout } = native.Flag

type Resolve = (value: unknown) => void

// One executor for all promises spares each call a closure.
let handedOver: Resolve | undefined
const handOver = (resolve: Resolve): void => {
  handedOver = resolve
}

export class PromiseCall extends Call {
  readonly promise: Promise<unknown>
  readonly #resolve: Resolve

  constructor(client: Client) {
    super(client)
    this.promise = new Promise(handOver)
    this.#resolve = handedOver!
    handedOver = undefined
  }

  resolve(value: unknown): void {
    this.#resolve(value)
  }

  reject(error: unknown, ours: boolean): void {
    if (isOrphaned(error)) this.promise.catch(() => {})
    this.#resolve(rejection(error, ours))
  }
}

export function run(
  client: Client,
  target: unknown,
  args: unknown,
  options: unknown,
): Promise<unknown> {
  const call = new PromiseCall(client)
  try {
    client.call(call, target, args, options, 0)
    return call.promise
  } catch (error) {
    return Promise.reject(error)
  }
}

/** A call whose caller comes back for the outcome. */
export class PolledCall extends Call {
  state: 'pending' | 'returned' | 'failed' | 'aborted' = 'pending'
  outcome: unknown = undefined
  waker: Waker | undefined = undefined
  trace: Trace | undefined = undefined
  readonly #blocking: boolean

  constructor(client: Client, blocking: boolean) {
    super(client)
    this.#blocking = blocking
  }

  override get blocking(): boolean {
    return this.#blocking
  }

  resolve(value: unknown): void {
    this.state = 'returned'
    this.outcome = value
    this.trace?.resolve(value)
    this.waker?.wake()
  }

  reject(error: unknown, ours: boolean): void {
    this.state = ours ? 'failed' : 'aborted'
    this.outcome = error
    this.trace?.reject(error)
    this.waker?.wake()
  }

  /** Blocks until it has settled. A failure's stack gains the frames below `boundary`. */
  wait(boundary: (...args: never[]) => unknown): unknown {
    while (this.state === 'pending') block(Infinity)
    if (this.state === 'returned') return this.outcome
    if (this.state === 'failed') addCallerStack(this.outcome, boundary)
    else keepStack(this.outcome)
    throw this.outcome
  }
}

export function runSync(client: Client, target: unknown, args: unknown, options: unknown): unknown {
  const call = new PolledCall(client, true)
  client.call(call, target, args, options, WholeTimeout)
  return call.wait(runSync)
}

export function task(
  client: Client,
  target: unknown,
  args: unknown,
  options: unknown,
): Task<unknown> {
  let call: PolledCall | undefined

  function submit(): PolledCall {
    const fresh = new PolledCall(client, isBlocking())
    try {
      if (!calls.hasSubscribers) client.call(fresh, target, args, options, 0)
      else fresh.trace = trace(client, target, () => client.call(fresh, target, args, options, 0))
    } catch (error) {
      keepStack((options as { signal?: AbortSignal } | undefined)?.signal?.reason)
      throw error
    }
    args = options = undefined
    counts.wakers++
    return fresh
  }

  function release(): PolledCall | undefined {
    const released = call
    if (released !== undefined) counts.wakers--
    call = undefined
    return released
  }

  function poll(waker: Waker): unknown {
    call ??= submit()
    call.waker = waker
    return call.state === 'pending' ? PENDING : release()!.wait(poll)
  }

  return pollFn(poll, () => release()?.abort(undefined, false))
}
