// The JavaScript end of one run. Rust has its clock, and says which event is next.

import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import type { Simulation } from '../task/index.js'
import { seededRandom } from './random.js'
import type { TraceEvent } from './types.js'

/** Code that reads the clock this often within a step is waiting for it, so a millisecond passes. */
const READS_PER_MS = 10_000
/** A step that makes more calls than this is in a loop. A millisecond of reads counts as 1,000. */
const MAX_CALLS = 1_000_000
const CHOOSE_SITE = 0
const SIBLING_SITE = 1

export const UNCONTROLLED =
  'Real I/O, and timer functions captured before the run, are not controlled: ' +
  'put sim.io or sim.wrap in their place.'

export interface Failure {
  kind: 'throw' | 'unhandled rejection' | 'uncaught exception' | 'deadlock' | 'steps'
  cause: unknown
}

interface Pending {
  /** Without one, it stays out of the trace. */
  label: string | undefined
  fire: () => void
}

export class Run implements Simulation {
  readonly trace: TraceEvent[] = []
  /** The first thing that went wrong. */
  failure: Failure | undefined = undefined
  /** Whether the body has returned. */
  settled = false
  /** From then on, the explorer belongs to another run. */
  over = false
  /** How many events have been fired. */
  steps = 0
  /** Stops a body that has failed, where that can be done. */
  dropBody: (() => void) | undefined = undefined
  private readonly explorer: number
  private readonly maxSteps: number
  private readonly pending: (Pending | undefined)[] = []
  private time = 0
  private reads = 0
  private calls = 0
  private dropped = false
  private nextRandom: (() => number) | undefined = undefined

  constructor(explorer: number) {
    this.explorer = explorer
    this.maxSteps = native.explorerMaxSteps(explorer)
  }

  /** Call when no microtask is left. Fires one event, or returns false if the run is over. */
  step(): boolean {
    this.reads = this.calls = 0
    if (this.failure === undefined && !this.settled) {
      this.fire()
    } else if (this.failure !== undefined && !this.dropped) {
      // This takes a step of its own, so that nothing that it stirs up reaches the next run.
      this.dropped = true
      this.dropBody?.()
    } else {
      this.over = true
    }
    return !this.over
  }

  fail(kind: Failure['kind'], cause: unknown): void {
    if (!this.over) this.failure ??= { kind, cause }
  }

  /** Counts a call, and throws to break a loop that keeps every event from coming. */
  spend(calls: number): void {
    if (this.over) {
      throw new TypeError(
        'This sim belongs to a run that has ended. Make all that uses it inside the body.',
      )
    }
    if ((this.calls += calls) <= Math.max(MAX_CALLS, this.maxSteps)) return
    this.calls = 0
    const error = new RangeError(
      'Too many steps: the run is in a loop that never yields to the event loop, ' +
        'so no timer or I/O can end it.',
    )
    this.fail('steps', error)
    throw error
  }

  /** Resolves at most `maxMs` after the step `since`. */
  io(label: string, site: number, maxMs: number, since: number): Promise<void> {
    this.spend(1)
    const event = native.explorerIo(this.explorer, site, maxMs, since)
    return new Promise((fire) => (this.pending[event] = { label, fire }))
  }

  /** Returns a function that cancels it. With 0 it is an immediate. */
  timer(label: string | undefined, ms: number, fire: () => void): () => void {
    this.spend(1)
    const event = native.explorerTimer(this.explorer, ms)
    this.pending[event] = { label, fire }
    return () => {
      this.pending[event] = undefined
      if (!this.over) native.explorerCancel(this.explorer, event)
    }
  }

  pick(count: number): number {
    this.spend(1)
    const value = native.explorerPick(this.explorer, CHOOSE_SITE, count - 1)
    this.note(`choose(${count}) gives ${value}`)
    return value
  }

  random(): number {
    this.nextRandom ??= seededRandom(native.explorerSeed(this.explorer))
    return this.nextRandom()
  }

  /** The time, for the body's own code. */
  readClock(): number {
    if (++this.reads % READS_PER_MS === 0 && !this.over) this.block(1, 1000)
    return this.time
  }

  // The rest of `Simulation`, for tasks.

  now(): number {
    return this.time
  }

  setTimer(callback: () => void, ms: number): () => void {
    if (this.over) return () => {}
    return this.timer(ms > 0 ? `sleep(${ms})` : undefined, Math.ceil(ms), callback)
  }

  block(ms: number, calls = 1): void {
    this.spend(calls)
    native.explorerBlock(this.explorer, Math.ceil(ms))
    this.time = native.explorerNow(this.explorer)
  }

  choose(count: number): number {
    const index = this.over ? 0 : native.explorerPick(this.explorer, SIBLING_SITE, count - 1)
    if (index > 0) this.note(`of ${count} ready tasks, number ${index + 1} is polled first`)
    return index
  }

  private fire(): void {
    const event = native.explorerFire(this.explorer)
    if (event < 0) return this.fail('deadlock', deadlock())
    if (this.steps++ === this.maxSteps) return this.fail('steps', tooManySteps(this.maxSteps))
    const { label, fire } = this.pending[event]!
    this.pending[event] = undefined
    this.time = native.explorerNow(this.explorer)
    if (label !== undefined) this.note(label)
    try {
      fire()
    } catch (error) {
      this.fail('uncaught exception', error)
    }
  }

  private note(label: string): void {
    if (this.failure === undefined) this.trace.push({ label, at: this.time })
  }
}

function deadlock(): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_DEADLOCK',
    `Deadlock: the body has not settled, and nothing is left to happen. ${UNCONTROLLED}`,
  )
}

function tooManySteps(maxSteps: number): RangeError {
  return new RangeError(
    `Too many steps: the body has not settled after ${maxSteps} events. It may be in a loop, or ` +
      'stuck while an interval ticks on. If it only needs more, raise maxSteps.',
  )
}
