// One pass through the body, which the docs call a run. Rust keeps its clock and says which event is
// next. This keeps the callbacks of those events, and the trace.

import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import type { Simulation } from '../task/index.js'
import { seededRandom } from './random.js'
import type { TraceEvent } from './types.js'

const Stop = native.ExplorerStop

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
  callback: () => void
}

export class Execution implements Simulation {
  readonly trace: TraceEvent[] = []
  /** Whether it follows a `v1` schedule, which must meet the stand-ins as they were then. */
  readonly v1: boolean
  /** The first thing that went wrong. */
  failure: Failure | undefined = undefined
  /** Whether the body has returned. */
  settled = false
  /** Stops a body that has failed, where that can be done. */
  dropBody: (() => void) | undefined = undefined
  private readonly explorer: number
  private readonly pending: (Pending | undefined)[] = []
  /** Set when it ends. From then on, the explorer belongs to the next execution. */
  private endedAt: number | undefined = undefined
  private dropped = false
  private nextRandom: (() => number) | undefined = undefined

  constructor(explorer: number, v1: boolean) {
    this.explorer = explorer
    this.v1 = v1
  }

  /** Call when no microtask is left. Fires the events of one turn, or ends and returns false. */
  takeTurn(): boolean {
    if (this.failure === undefined && !this.settled) {
      this.fireTurn()
    } else if (this.failure !== undefined && !this.dropped) {
      // Dropping takes a turn of its own, so that its microtasks run before the next execution.
      this.dropped = true
      this.dropBody?.()
    } else {
      this.endedAt = this.now()
    }
    return !this.ended
  }

  fail(kind: Failure['kind'], cause: unknown): void {
    if (!this.ended) this.failure ??= { kind, cause }
  }

  /** How many events have been fired. */
  step(): number {
    return native.explorerStep(this.handle())
  }

  /** Throws if the body has made so many calls in this turn that it must be in an endless loop. */
  countCall(): void {
    this.orThrow(native.explorerCountCall(this.handle()))
  }

  /** Calls back at most `maxMs` after the step `since`, or else after now. */
  io(label: string, site: number, maxMs: number, callback: () => void, since?: number): void {
    const event = this.orThrow(native.explorerIo(this.handle(), site, maxMs, since))
    this.pending[event] = { label, callback }
  }

  /** Returns a function that cancels it. With 0 it is an immediate. */
  timer(label: string | undefined, ms: number, callback: () => void): () => void {
    const event = this.orThrow(native.explorerTimer(this.handle(), ms))
    this.pending[event] = { label, callback }
    return () => {
      this.pending[event] = undefined
      if (!this.ended) native.explorerCancel(this.explorer, event)
    }
  }

  pick(count: number): number {
    const value = this.orThrow(native.explorerPick(this.handle(), count - 1))
    this.note(`choose(${count}) gives ${value}`)
    return value
  }

  random(): number {
    this.nextRandom ??= seededRandom(native.explorerSeed(this.handle()))
    return this.nextRandom()
  }

  /** The time, for the body's own code. Unlike `now`, it moves on if it is read again and again. */
  readClock(): number {
    return this.endedAt ?? this.orThrow(native.explorerReadClock(this.explorer))
  }

  // The rest is `Simulation`, for tasks.

  now(): number {
    return this.endedAt ?? native.explorerNow(this.explorer)
  }

  setTimer(callback: () => void, ms: number): () => void {
    if (this.ended) return () => {}
    return this.timer(ms > 0 ? `sleep(${ms})` : undefined, Math.ceil(ms), callback)
  }

  block(ms: number): void {
    this.orThrow(native.explorerBlock(this.handle(), Math.ceil(ms)))
  }

  choose(count: number): number {
    const index = this.ended ? 0 : native.explorerPickChild(this.explorer, count - 1)
    if (index > 0) this.note(`of ${count} ready tasks, number ${index + 1} is polled first`)
    return index
  }

  private get ended(): boolean {
    return this.endedAt !== undefined
  }

  private handle(): number {
    if (!this.ended) return this.explorer
    throw new TypeError(
      'This sim belongs to a run that has ended. Make all that uses it inside the body.',
    )
  }

  /** Only a throw can break a loop that lets no event come. */
  private orThrow(result: number): number {
    if (result !== Stop.EndlessLoop) return result
    const error = new RangeError(
      'Too many steps: the run is in a loop that never yields to the event loop, ' +
        'so no timer or I/O can end it.',
    )
    this.fail('steps', error)
    throw error
  }

  private fireTurn(): void {
    const first = native.explorerFire(this.explorer)
    if (first === Stop.Deadlock) return this.fail('deadlock', deadlock())
    if (first === Stop.TooManySteps) return this.fail('steps', tooManySteps(this.step()))
    this.fire(first, false)
    for (let next; (next = native.explorerFireInSameTurn(this.explorer)) !== null;) {
      this.fire(next, true)
    }
  }

  private fire(event: number, sameTurn: boolean): void {
    const { label, callback } = this.pending[event]!
    this.pending[event] = undefined
    if (label !== undefined) this.note(label, sameTurn)
    try {
      callback()
    } catch (error) {
      this.fail('uncaught exception', error)
    }
  }

  private note(label: string, sameTurn = false): void {
    if (this.failure !== undefined) return
    const at = this.now()
    this.trace.push(sameTurn ? { label, at, sameTurn } : { label, at })
  }
}

function deadlock(): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_DEADLOCK',
    `Deadlock: the body has not settled, and nothing is left to happen. ${UNCONTROLLED}`,
  )
}

function tooManySteps(steps: number): RangeError {
  return new RangeError(
    `Too many steps: the body has not settled after ${steps} events. It may be in a loop, or ` +
      'stuck while an interval ticks on. If it only needs more, raise maxSteps.',
  )
}
