import { Change } from './binding.js'
import type { Run } from './run.js'

// A fiber's flags.
/** A leaf has said that it is pending, and the fiber has not been resumed since. */
export const SUSPENDED = 1
/** Its `finally` blocks are being run. */
export const UNWINDING = 2
/** It was cancelled while it ran, so a value that it goes on to return does not count. */
export const CANCELLED = 4
/** Its iterator is a generator of this realm. */
export const GENERATOR = 8

export const generatorPrototype: Generator = Object.getPrototypeOf(function* () {}).prototype

export type Ending = 'returned' | 'threw' | 'dropped'

/** The first error that clean-up threw. Boxed, since anything can be thrown. */
export type Failure = { error: unknown } | undefined

/** Hears how a fiber ended. `result` is its value or its error. */
export interface Observer<Key = unknown> {
  ended(key: Key, how: Ending, result: unknown): void
}

/** The leaf or combinator that a fiber is suspended at. */
export interface Awaited {
  /** Lets go of all that it holds. It will not be polled again. */
  drop(fiber: Fiber): void
  /** Only on a combinator. Its children are about to be dropped, so it must take no more. */
  close?(): void
  /** Only on a combinator. Drops those that are left. */
  dropChildren?(fiber: Fiber): void
}

/**
 * The task given to an executor or to a combinator, with all that it reaches through `yield*`.
 * Rust knows it by its id, and keeps its place in the tree and in the ready queue.
 */
export class Fiber {
  readonly run: Run
  readonly id: number
  readonly observer: Observer
  /** Tells the observer which of its fibers this is. */
  readonly key: unknown
  /** Cleared when it ends, after which its id may be another's. */
  iterator: Iterator<unknown> | undefined
  awaited: Awaited | undefined = undefined
  flags: number

  constructor(run: Run, id: number, iterator: Iterator<unknown>, observer: Observer, key: unknown) {
    this.run = run
    this.id = id
    this.iterator = iterator
    this.observer = observer
    this.key = key
    this.flags = generatorPrototype.isPrototypeOf(iterator) ? GENERATOR : 0
  }

  /** Has the executor's next poll reach this fiber. */
  wake(): void {
    this.run.post(Change.Wake, this)
  }
}
