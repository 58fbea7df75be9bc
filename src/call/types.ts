import type { Transferable } from 'node:worker_threads'
import type { Task } from '../task/index.js'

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
export interface MapOptions<Item = never> extends QueueOptions {
  /** Further arguments after the item. They cross to each thread once. */
  args?: readonly unknown[] | undefined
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

type AnyFunction = (...args: never[]) => unknown
/** The exports of a module whose type was not given. */
export type Untyped = Record<string, (...args: unknown[]) => unknown>

/** The function that an export is, or promises. */
type FunctionOf<Export> = Extract<Awaited<Export>, AnyFunction>
/** The names of the exports that can be called. */
export type NameIn<Exports> = string &
  {
    [Name in keyof Exports]-?: [FunctionOf<Exports[Name]>] extends [never] ? never : Name
  }[keyof Exports]

/** The parameters of an export. */
export type ArgsOf<Export> =
  FunctionOf<Export> extends (...args: infer Args) => unknown ? Args : never
/** What an export returns. */
export type ReturnOf<Export> = FunctionOf<Export> extends (...args: never[]) => infer R ? R : never

/** `args` may be left out only where the target needs none. */
export type ArgsThen<Args extends unknown[], Rest extends unknown[]> = [] extends Args
  ? [args?: Readonly<Args>, ...rest: Partial<Rest>]
  : [args: Readonly<Args>, ...rest: Partial<Rest>]
/** What follows the target in a call: its `args`, and its options. */
export type CallRest<Export> = ArgsThen<ArgsOf<Export>, [options: CallOptions]>

type Driven<R> = R extends Generator<unknown, infer T, never> ? T : R extends Task<infer T> ? T : R
/** What a call gives for a target that returns `R`. */
export type Result<R> = Driven<Awaited<R>>
/** What a stream gives for a target that returns `R`. */
export type Yield<R> =
  Awaited<R> extends AsyncIterable<infer T>
    ? T
    : Awaited<R> extends Iterable<infer T>
      ? Awaited<T>
      : unknown
/** What a map gives for each item. */
export type Mapped<Item, R, Options> = Options extends { settle: true }
  ? Settled<Item, Result<R>>
  : Options extends { settle: false | undefined }
    ? Result<R>
    : 'settle' extends keyof Options
      ? Result<R> | Settled<Item, Result<R>>
      : Result<R>
