import { AsyncResource } from 'node:async_hooks'
import { checkOptions, checkSignal } from '../check.js'
import { clearTimeout, MAX_DELAY, setImmediate, setTimeout } from '../clock.js'
import { native } from '../native.js'
import { type Watcher, watchSignals } from '../signals.js'
import { Action, Change } from './binding.js'
import type { Fiber } from './fiber.js'
import { claim } from './leaf.js'
import { poll } from './poll.js'
import { Run } from './run.js'
import { keepStack } from './stack.js'
import type { Outcome, TaskLike } from './task.js'

/** The options of {@link runAsync}. */
export interface RunAsyncOptions {
  /** Aborting it drops the task at once, and rejects with the signal's reason. */
  signal?: AbortSignal | undefined
}

const CHECKS = { signal: checkSignal }

/**
 * Runs a task, and leaves the thread to the event loop while it waits. The first poll is made
 * before this returns.
 *
 * @example
 * const { value } = await runAsync(fromPromise((signal) => readFile(path, { signal })))
 */
export function runAsync<T>(task: TaskLike<T>, options?: RunAsyncOptions): Promise<Outcome<T>> {
  return new Promise((resolve, reject) => {
    const { signal } = checkOptions(options, CHECKS)
    const iterator = claim('task', task, false)
    if (signal?.aborted) throw signal.reason
    new AsyncRun(iterator, signal, resolve as AsyncRun['resolve'], reject).start()
  })
}

const eventLoop = native.eventLoopCreate()
/** The runs in the event loop's ready queue, by handle. Rust has their order. */
const scheduled: (AsyncRun | undefined)[] = []

// These two are weak, so that a run which nothing can wake or abort is collected.
const { watch, unwatch } = watchSignals(new WeakMap(), 'oldest first')
const collected = new FinalizationRegistry(native.runClose)

class AsyncRun extends Run implements Watcher {
  override context = new AsyncResource('wakepool.task')
  readonly resolve: (outcome: Outcome<unknown>) => void
  readonly reject: (error: unknown) => void
  private readonly signal: AbortSignal | undefined
  /** Nothing will poll it until a wake or its timer. */
  private waiting = false
  private registered = false
  private cancelTimer: (() => void) | undefined = undefined

  constructor(
    iterator: Iterator<unknown>,
    signal: AbortSignal | undefined,
    resolve: AsyncRun['resolve'],
    reject: AsyncRun['reject'],
  ) {
    super(iterator, eventLoop, false)
    this.signal = signal
    this.resolve = resolve
    this.reject = reject
  }

  start(): void {
    this.attempt(() => {
      if (this.signal !== undefined) watch(this.signal, this)
      poll(this.root, true)
      if (!this.over) this.schedule()
    })
  }

  aborted(reason: unknown): void {
    this.attempt(() => {
      keepStack(reason)
      this.stop(reason, false)
    })
  }

  /** Polls until Rust says to stop, and returns its reason. */
  poll(): number | undefined {
    return this.attempt(() => {
      const action = poll(this.root)
      if (this.over) return undefined
      if (action === Action.Wait) this.wait()
      else if (this.simulation !== undefined) this.schedule()
      return action
    })
  }

  override post(change: number, fiber: Fiber, argument?: number): void {
    super.post(change, fiber, argument)
    if (this.waiting && native.runIsWoken(this.handle)) this.schedule()
  }

  protected override close(): number {
    if (this.registered) collected.unregister(this)
    const polls = super.close()
    scheduled[this.handle] = undefined
    this.stopWaiting()
    if (this.signal !== undefined) unwatch(this.signal, this)
    return polls
  }

  /** Acts in the run's own async context. Nothing is thrown: an error ends the run. */
  private attempt<T>(act: () => T): T | undefined {
    try {
      return this.context.runInAsyncScope(act)
    } catch (error) {
      return void this.abandon(error)
    }
  }

  private schedule(): void {
    this.stopWaiting()
    if (this.simulation !== undefined) {
      // The simulation may end first.
      this.closeWhenCollected()
      this.cancelTimer = this.simulation.setTimer(() => {
        this.cancelTimer = undefined
        this.poll()
      }, 0)
      return
    }
    if (!polling) void resolved.then(pollScheduled)
    polling = true
    this.post(Change.Schedule, this.root)
    scheduled[this.handle] = this
  }

  private wait(): void {
    scheduled[this.handle] = undefined
    this.waiting = true
    const ms = native.runNextTimer(this.handle)
    if (ms === Infinity) return this.closeWhenCollected()
    const timer = setTimeout(() => this.schedule(), Math.min(Math.ceil(ms), MAX_DELAY))
    this.cancelTimer = () => clearTimeout(timer)
  }

  private stopWaiting(): void {
    this.waiting = false
    this.cancelTimer?.()
    this.cancelTimer = undefined
  }

  private closeWhenCollected(): void {
    if (!this.registered) collected.register(this, this.handle, this)
    this.registered = true
  }
}

const resolved = Promise.resolve()
/** `pollScheduled` is running, or a microtask or `nextSlice` will call it. */
let polling = false
let sliceStarted = false

function pollScheduled(): void {
  if (!sliceStarted) setImmediate(nextSlice)
  sliceStarted = true
  for (let handle; (handle = native.eventLoopNextRun(eventLoop)) !== null;) {
    if (scheduled[handle]!.poll() === Action.Pause) return
  }
  polling = false
}

function nextSlice(): void {
  sliceStarted = false
  native.eventLoopRenewSlice(eventLoop)
  if (polling) pollScheduled()
}
