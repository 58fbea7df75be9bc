/** What a `pollFn`'s `poll` returns while it has no value. */
export const PENDING: unique symbol = Symbol('wakepool.PENDING')
/** The type of {@link PENDING}. */
export type Pending = typeof PENDING

/** What a suspended task yields to its executor. Only `yield*` on another task makes one. */
export interface Suspension {
  readonly [PENDING]: true
}

/** Not `PENDING` itself, which a task may pass on like any other value. */
export const SUSPENSION: Suspension = { [PENDING]: true }

/**
 * Work that gives a `T`, and advances only when an executor polls it: one of wakepool's leaves or
 * combinators, or a generator that waits for other tasks with `yield*`. A task runs once.
 */
export interface Task<T> {
  /** For `yield*` and the executors. */
  [Symbol.iterator](): Iterator<Suspension, T, unknown>
}

/** A task, or a generator function without parameters. */
export type TaskLike<T> = Task<T> | (() => Task<T>)

/** The type of the value that a task gives. */
export type ValueOf<T> = T extends TaskLike<infer Value> ? Value : never

/** What an executor gives back. */
export interface Outcome<T> {
  /** The task's value. */
  value: T
  /** How often the task was polled, the last time included. */
  polls: number
}

/** On the prototype of every task that is not a generator. */
export const LEAF: unique symbol = Symbol('wakepool.leaf')

/** What made a value, in any realm: 'Generator', 'AsyncFunction' and so on. */
export function tagOf(value: unknown): unknown {
  return (value as { [Symbol.toStringTag]?: unknown } | null | undefined)?.[Symbol.toStringTag]
}

/** Whether a value is one of wakepool's leaves or combinators, or a synchronous generator. */
export function isTask(value: unknown): value is Task<unknown> {
  return tagOf(value) === 'Generator' || (value as { [LEAF]?: true } | null)?.[LEAF] === true
}
