import type { WakepoolError } from '../errors.js'
import type { Task } from '../task/index.js'

/** What {@link Sim.wrap} gives: the same object, with each method async. */
export type Wrapped<T> = {
  [Name in keyof T]: Name extends symbol
    ? T[Name]
    : T[Name] extends (...args: never[]) => Promise<unknown>
      ? T[Name]
      : T[Name] extends (...args: infer Args) => infer Result
        ? (...args: Args) => Promise<Awaited<Result>>
        : T[Name]
}

/** A body's view of its run. It ends with that run. */
export interface Sim {
  /** Resolves after a latency that the schedule picks, from 0 to `maxMs` (100 by default). */
  io(
    label: string,
    options?: {
      /** The longest latency, in virtual milliseconds. */
      maxMs?: number | undefined
    },
  ): Promise<void>
  /**
   * A view of `object` with each method async: one latency before it takes effect, and another
   * before it replies. With `ordered`, calls take effect in the order made.
   */
  wrap<T extends object>(
    object: T,
    options?: {
      /** Whether calls take effect in the order made, as over one connection. */
      ordered?: boolean | undefined
    },
  ): Wrapped<T>
  /** A whole number from 0 to `count` − 1, picked by the schedule. */
  choose(count: number): number
  /** Virtual milliseconds since this run began. */
  now(): number
}

/** The code to explore: an async function or a generator task. It fails by throwing. */
export type Body = (sim: Sim) => PromiseLike<unknown> | Task<unknown> | void

/** The options of `explore`. */
export interface ExploreOptions {
  /** The most schedules to try. 1,000 by default. */
  runs?: number | undefined
  /** A whole number that makes the search the same each time. Random by default. */
  seed?: number | undefined
  /** Tries every order of events in turn, instead of random ones. */
  exhaustive?: boolean | undefined
  /** A run that needs more events than this has failed. 10,000 by default. */
  maxSteps?: number | undefined
}

/** What a search that found nothing did. */
export interface Exploration {
  /** How many schedules were tried. */
  runs: number
  /** Whether an exhaustive search tried every order. */
  exhausted: boolean
}

/** Something that happened in a run. */
export interface TraceEvent {
  /** The label given to `sim.io`, or else a description of the call or timer. */
  label: string
  /** Virtual milliseconds since the run began. */
  at: number
  /** Set if it came right after the event before it, with no microtask between them. */
  sameTurn?: true
}

/** What `explore` and `replay` reject with when a run fails. Its `cause` is what failed. */
export interface RaceError extends WakepoolError {
  /** Tells this from wakepool's other errors. */
  readonly code: 'ERR_WAKEPOOL_RACE'
  /** Give this to `replay`, in any process and any later release. */
  readonly schedule: string
  /** How many schedules were tried, up to the first that failed. */
  readonly runs: number
  /** The events of that schedule, in order. */
  readonly trace: readonly TraceEvent[]
}
