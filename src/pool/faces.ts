// The ways to wait for one call: by promise, by blocking, and as a task.

import { now } from '../clock.js'
import { block, promiseWake } from '../reactor.js'
import { isBlocking, keepStack, PENDING, pollFn, type Task, type Waker } from '../task/index.js'
import { timedOut } from '../wire/failures.js'
import { CALL } from '../wire/kind.js'
import { Call } from './call.js'
import type { Dispatcher } from './dispatcher.js'
import { addCallerStack, rejection } from './stacks.js'

type Resolve = (value: unknown) => void

// One executor for all promises spares each call a closure.
let handedOver: Resolve | undefined
const handOver = (resolve: Resolve): void => {
  handedOver = resolve
}

class PromiseCall extends Call {
  readonly promise: Promise<unknown>
  readonly #resolve: Resolve

  constructor() {
    super()
    this.promise = new Promise(handOver)
    this.#resolve = handedOver!
    handedOver = undefined
  }

  resolve(value: unknown): void {
    this.#resolve(value)
  }

  reject(error: unknown, ours: boolean): void {
    this.#resolve(rejection(error, ours))
  }
}

export function run(
  { intake }: Dispatcher,
  target: unknown,
  args: unknown,
  options: unknown,
): Promise<unknown> {
  const call = new PromiseCall()
  try {
    intake.submit(call, CALL, target, args, intake.check(options))
    return call.promise
  } catch (error) {
    return Promise.reject(error)
  }
}

export async function broadcast(
  dispatcher: Dispatcher,
  target: unknown,
  args: unknown,
): Promise<unknown[]> {
  const calls = dispatcher.intake.broadcast(target, args, () => new PromiseCall())
  return await Promise.all(calls.map((call) => call.promise))
}

/** A call whose caller comes back for the outcome. */
class PolledCall extends Call {
  state: 'pending' | 'returned' | 'failed' | 'aborted' = 'pending'
  outcome: unknown = undefined
  waker: Waker | undefined = undefined
  readonly #blocking: boolean

  constructor(blocking: boolean) {
    super()
    this.#blocking = blocking
  }

  override get blocking(): boolean {
    return this.#blocking
  }

  resolve(value: unknown): void {
    this.state = 'returned'
    this.outcome = value
    this.waker?.wake()
  }

  reject(error: unknown, ours: boolean): void {
    this.state = ours ? 'failed' : 'aborted'
    this.outcome = error
    this.waker?.wake()
  }

  /** A failure's stack gains the frames below `boundary`. */
  unwrap(boundary: (...args: never[]) => unknown): unknown {
    if (this.state === 'returned') return this.outcome
    if (this.state === 'failed') addCallerStack(this.outcome, boundary)
    else keepStack(this.outcome)
    throw this.outcome
  }
}

export function runSync(
  dispatcher: Dispatcher,
  target: unknown,
  args: unknown,
  options: unknown,
): unknown {
  const call = new PolledCall(true)
  const checked = dispatcher.intake.check(options)
  let deadline = Infinity
  if (checked?.timeout !== undefined) {
    deadline = now() + checked.timeout
    checked.timeout = undefined
  }
  dispatcher.intake.submit(call, CALL, target, args, checked)
  while (call.state === 'pending') {
    const left = deadline === Infinity ? Infinity : deadline - now()
    if (left <= 0) dispatcher.cancel(call, timedOut(), false)
    else block(left)
    if (call.state === 'pending') dispatcher.cancelIfStuck(call)
  }
  return call.unwrap(runSync)
}

export function task(
  dispatcher: Dispatcher,
  target: unknown,
  args: unknown,
  options: unknown,
): Task<unknown> {
  let call: PolledCall | undefined

  function release(submitted: PolledCall): void {
    promiseWake(-1)
    if (submitted.blocking) dispatcher.blockingTasks.delete(submitted)
    call = undefined
  }

  function poll(waker: Waker): unknown {
    if (call === undefined) {
      const fresh = new PolledCall(isBlocking())
      const checked = dispatcher.intake.check(options)
      keepStack(checked?.signal?.reason)
      dispatcher.intake.submit(fresh, CALL, target, args, checked)
      args = options = undefined
      promiseWake(1)
      if (fresh.blocking) dispatcher.blockingTasks.add(fresh)
      call = fresh
    }
    const polled = call
    polled.waker = waker
    if (polled.state === 'pending') return PENDING
    release(polled)
    return polled.unwrap(poll)
  }

  return pollFn(poll, () => {
    const dropped = call
    if (dropped === undefined) return
    release(dropped)
    dispatcher.cancel(dropped, undefined, false)
  })
}
