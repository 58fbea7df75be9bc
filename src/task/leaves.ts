import { checkMs, wrongType } from '../check.js'
import { native } from '../native.js'
import { Change } from './binding.js'
import type { Fiber } from './fiber.js'
import { Leaf, rethrow } from './leaf.js'
import { metAsync } from './misuse.js'
import { isBlocking } from './poll.js'
import { PENDING, SUSPENSION, type Pending, type Suspension, type Task } from './task.js'

class YieldNow extends Leaf<void> {
  private yielded = false

  poll(fiber: Fiber): void | Suspension {
    if (this.yielded) return
    this.yielded = true
    fiber.wake()
    return SUSPENSION
  }
}

/** Suspends once, so that other tasks can run. */
export function yieldNow(): Task<void> {
  return new YieldNow()
}

class Sleep extends Leaf<void> {
  /** Cleared when the timer is set. Rust resumes the task only once that has fired. */
  private ms: number | undefined
  /** While a simulation has the timer instead. */
  private cancelSimulated: (() => void) | undefined = undefined

  constructor(ms: number) {
    super()
    this.ms = ms
  }

  poll(fiber: Fiber): void | Suspension {
    const { ms } = this
    if (ms === undefined) return this.cancelSimulated === undefined ? undefined : SUSPENSION
    const { run } = fiber
    // A simulation orders each timer among its own events, unless the run blocks them all.
    if (run.simulation !== undefined && !run.blocks && ms < Infinity) {
      this.cancelSimulated = run.simulation.setTimer(() => {
        this.cancelSimulated = undefined
        fiber.wake()
      }, ms)
    } else {
      run.syncClock()
      native.taskAwaitTimer(run.handle, fiber.id, ms)
    }
    this.ms = undefined
    return SUSPENSION
  }

  override drop(fiber: Fiber): void {
    this.cancelSimulated?.()
    fiber.run.post(Change.StopWaiting, fiber)
  }
}

/** Suspends until `ms` milliseconds have passed since its first poll. */
export function sleep(ms: number): Task<void> {
  return new Sleep(checkMs('ms', ms))
}

/** Tells an executor that a pending leaf is worth polling again. */
export interface Waker {
  /** May be called at any time, and without `this`. Does nothing once the leaf has ended. */
  readonly wake: () => void
}

class PollFn<T> extends Leaf<T> {
  // All cleared at the end, since a waker or a suspended generator may keep the leaf alive.
  private onPoll: ((waker: Waker) => T | Suspension) | undefined
  private onDrop: (() => void) | undefined
  private fiber: Fiber | undefined = undefined
  private readonly waker: Waker = { wake: () => this.fiber?.wake() }

  constructor(poll: (waker: Waker) => T | Suspension, drop: (() => void) | undefined) {
    super()
    this.onPoll = poll
    this.onDrop = drop
  }

  poll(fiber: Fiber): T | Suspension {
    const poll = this.onPoll!
    this.fiber = fiber
    let pending = false
    try {
      const value = poll(this.waker)
      pending = value === SUSPENSION
      return value
    } finally {
      if (!pending) this.clear()
      // runLoop polls without a wake. Only this leaf and `timeout` could notice, so only they ask.
      else if (fiber.run.spins) fiber.wake()
    }
  }

  override drop(): void {
    const drop = this.onDrop
    this.clear()
    drop?.()
  }

  private clear(): void {
    this.onPoll = this.onDrop = this.fiber = undefined
  }
}

/**
 * Makes a leaf of your own. `poll` returns the value, or `PENDING` after arranging for
 * `waker.wake()` to be called. `drop` runs if the leaf is cancelled after its first poll.
 *
 * @example
 * const opened = pollFn((waker) => (door.isOpen ? 'in' : ((door.onOpen = waker.wake), PENDING)))
 */
export function pollFn<T>(poll: (waker: Waker) => T | Pending, drop?: () => void): Task<T> {
  if (typeof poll !== 'function') throw wrongType('poll', 'a function', poll)
  if (drop !== undefined && typeof drop !== 'function') throw wrongType('drop', 'a function', drop)
  const translated = (waker: Waker) => {
    const value = poll(waker)
    return value === PENDING ? SUSPENSION : value
  }
  return new PollFn<T>(translated, drop)
}

/**
 * Waits for ordinary async code, under `runAsync` only. `start` is called at the first poll, and
 * dropping the task aborts its signal.
 *
 * @example
 * const response = yield* fromPromise((signal) => fetch(url, { signal }))
 */
export function fromPromise<T>(start: (signal: AbortSignal) => PromiseLike<T>): Task<T> {
  if (typeof start !== 'function') {
    throw wrongType("fromPromise's argument", 'a function that returns a promise', start)
  }
  let controller: AbortController | undefined
  let settled: { value: T } | { error: unknown } | undefined
  return new PollFn<T>(
    ({ wake }) => {
      if (settled !== undefined) return 'value' in settled ? settled.value : rethrow(settled.error)
      if (controller !== undefined) return SUSPENSION
      if (isBlocking()) throw metAsync(true)
      controller = new AbortController()
      const settle = (outcome: typeof settled) => {
        settled = outcome
        wake()
      }
      Promise.resolve(start(controller.signal)).then(
        (value) => settle({ value }),
        (error) => settle({ error }),
      )
      return SUSPENSION
    },
    () => controller!.abort(),
  )
}
