import { AsyncResource } from 'node:async_hooks'
import { checkOptions, checkSignal } from '../check.js'
import { clearTimeout, MAX_DELAY, setImmediate, setTimeout } from '../clock.js'
import { type Watcher, watchSignals } from '../signals.js'
import { claim } from './leaf.js'
import { Queue } from './queue.js'
import { Run } from './run.js'
import { PAUSE, renewStint, Scheduler, WAIT } from './scheduler.js'
import { keepStack } from './stack.js'
import type { Outcome, TaskLike } from './task.js'

const resolved = Promise.resolve()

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
    new AsyncRun(iterator, signal, resolve, reject).start()
  })
}

// Weak, so that a run which nothing can wake or abort is collected.
const { watch, unwatch } = watchSignals(new WeakMap(), 'oldest first')

class AsyncRun<T> extends Run<T> implements Watcher {
  private readonly signal: AbortSignal | undefined
  private readonly context = new AsyncResource('wakepool.task')
  private cancelTimer: (() => void) | undefined = undefined

  constructor(
    iterator: Iterator<unknown>,
    signal: AbortSignal | undefined,
    resolve: (outcome: Outcome<T>) => void,
    reject: (error: unknown) => void,
  ) {
    super(new Scheduler(false, false), iterator, resolve, reject)
    this.signal = signal
    this.scheduler.context = this.context
  }

  start(): void {
    try {
      if (this.signal !== undefined) watch(this.signal, this)
      this.context.runInAsyncScope(this.poll, this)
      if (!this.over) this.wake()
    } catch (error) {
      this.abandon(error)
    }
  }

  aborted(reason: unknown): void {
    try {
      keepStack(reason)
      this.context.runInAsyncScope(this.stop, this, reason, false)
    } catch (error) {
      this.abandon(error)
    }
  }

  /** Returns what `takeTurn` does. */
  drive(): number {
    try {
      return this.over ? WAIT : this.context.runInAsyncScope(this.takeTurn, this)
    } catch (error) {
      this.abandon(error)
      return WAIT
    }
  }

  override ended(...ending: Parameters<Run<T>['ended']>): void {
    super.ended(...ending)
    this.stopListening()
  }

  override abandon(error: unknown): void {
    super.abandon(error)
    this.stopListening()
  }

  private stopListening(): void {
    this.stopWaiting()
    if (this.signal !== undefined) unwatch(this.signal, this)
  }

  /** Polls until another run wants a turn. Returns the last step: `WAIT` if it needs no more. */
  private takeTurn(): number {
    const { scheduler } = this
    for (;;) {
      const step = scheduler.step()
      if (step === WAIT) this.wait()
      if (step === WAIT || step === PAUSE) return step
      this.poll()
      if (this.over) return WAIT
      if (runnable.size > 1 || scheduler.simulation !== undefined) return step
    }
  }

  private wait(): void {
    const { scheduler } = this
    const ms = scheduler.nextTimer()
    scheduler.onWake = this.wake
    if (ms === Infinity) return scheduler.closeIfAbandoned()
    this.cancelTimer = (scheduler.simulation ?? realTime).setTimer(this.wake, ms)
  }

  private stopWaiting(): void {
    this.cancelTimer?.()
    this.scheduler.onWake = this.cancelTimer = undefined
  }

  private readonly wake = (): void => {
    this.stopWaiting()
    const { simulation } = this.scheduler
    if (simulation === undefined) return schedule(this)
    // The simulation may end first.
    this.scheduler.closeIfAbandoned()
    this.cancelTimer = simulation.setTimer(() => {
      this.cancelTimer = undefined
      if (this.drive() !== WAIT) this.wake()
    }, 0)
  }
}

const realTime = {
  setTimer(callback: () => void, ms: number): () => void {
    const timer = setTimeout(callback, Math.min(Math.ceil(ms), MAX_DELAY))
    return () => clearTimeout(timer)
  },
}

// The runs that may have work take turns. They share one stint, so the event loop waits about a
// millisecond however many there are, and however they wake each other.
const runnable = new Queue<{ drive(): number }>()
let turnQueued = false

/** While `runnable` is not empty, `driveAll` is running, or a microtask or `turn` will call it. */
function schedule(run: { drive(): number }): void {
  if (runnable.size === 0) void resolved.then(driveAll)
  runnable.push(run)
}

function driveAll(): void {
  if (!turnQueued) setImmediate(turn)
  turnQueued = true
  while (runnable.size > 0) {
    const run = runnable.peek()
    const step = run.drive()
    if (step === PAUSE) return
    runnable.shift()
    if (step !== WAIT) runnable.push(run)
  }
}

function turn(): void {
  turnQueued = false
  renewStint()
  if (runnable.size > 0) driveAll()
}
