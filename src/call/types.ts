import type { Transferable } from 'node:worker_threads'

/** Functions that a call may run through `currentCall()`. */
export type MainFunctions = Readonly<Record<string, AnyFunction>>
/** What to move to a thread instead of copying. */
export type TransferList = readonly (Transferable | ArrayBufferLike)[]

/** Options for `broadcast`. */
export interface BroadcastOptions {
  /** Cancels the call, which then fails with the signal's reason. */
  signal?: AbortSignal | undefined
  /**
   * Milliseconds from the start on a thread, for each item of a map too. For `runSync` and a
   * whole split, from now.
   */
  timeout?: number | undefined
  /** Functions that the call may run on this thread, through `currentCall()`. */
  main?: MainFunctions | undefined
}

interface QueueOptions extends BroadcastOptions {
  /** A free thread takes the oldest waiting call of the highest priority. Default: `'normal'`. */
  priority?: 'high' | 'normal' | 'low' | undefined
}

/** Options for one call. */
export interface CallOptions extends QueueOptions {
  /** What to move to the thread instead of copying. */
  transfer?: TransferList | undefined
  /** Calls with equal keys run on the same thread. An integer below `threads` names that thread. */
  key?: string | number | undefined
}

/** Options for `split`. */
export interface SplitOptions extends QueueOptions {
  /** How many ranges to make, at most. Default: a few for each thread. */
  pieces?: number | undefined
}

/** Options for `map`. */
export interface MapOptions<Item = unknown, Args = readonly []> extends QueueOptions {
  /** Further arguments after the item. They cross to each thread once. */
  args?: Args | undefined
  /** Gives an item's `key`. */
  key?: ((item: Item) => string | number | undefined) | undefined
  /** Gives an item's `transfer`. */
  transfer?: ((item: Item) => TransferList | undefined) | undefined
  /** The most items that have been read and whose results have not been taken. Default: 4,096. */
  ahead?: number | undefined
  /** `false` gives results as they finish. */
  ordered?: boolean | undefined
  /** `true` gives a {@link Settled} for each item, instead of throwing at the first failure. */
  settle?: boolean | undefined
}

/** What became of one item of a `map` with `settle: true`. */
export type Settled<Item, Value> =
  | {
      /** The item, as it was read. */
      item: Item
      /** Its call gave a result. */
      status: 'fulfilled'
      /** That result. */
      value: Value
    }
  | {
      /** The item, as it was read. */
      item: Item
      /** Its call failed. */
      status: 'rejected'
      /** What the call threw, or why it could not run to its end. */
      reason: unknown
    }

/** Any function. */
export type AnyFunction = (...args: never[]) => unknown
/** The exports of a module whose type was not given. */
export type Untyped = Record<string, (...args: unknown[]) => unknown>
