import type { ResourceLimits, Transferable, WorkerOptions } from 'node:worker_threads'
import type { Task } from '../task/index.js'

/** The options that a pool and an actor share. */
export interface CommonOptions {
  /** Calls in flight on one thread. Above 1, a call that is suspended lets another run. */
  concurrency?: number | undefined
  /** Calls that may wait beyond those in flight. One more fails with `QUEUE_FULL`. Default: no limit. */
  maxQueue?: number | undefined
  /** Milliseconds that a cancelled call gets to end before its thread is stopped. */
  grace?: number | undefined
  /** As for `Worker`. */
  workerData?: unknown
  /** As for `Worker`. */
  env?: WorkerOptions['env'] | undefined
  /** As for `Worker`. */
  execArgv?: readonly string[] | undefined
  /** As for `Worker`. */
  resourceLimits?: ResourceLimits | undefined
}

/** Options for a pool. `concurrency` defaults to 1, and `grace` to 1000. */
export interface ThreadPoolOptions extends CommonOptions {
  /** The file whose exports the threads run: a file URL, or a path from the working directory. */
  module?: URL | string | undefined
  /** The most threads, from 1 to 1024. Default: the CPUs that this process may use. */
  threads?: number | undefined
  /** Milliseconds after which an idle thread ends. Default: never. */
  idleTimeout?: number | undefined
  /** Threads that `idleTimeout` spares. Default: 0. */
  minThreads?: number | undefined
}

/** Options for one call. */
export interface CallOptions {
  /** Cancels the call, which then fails with the signal's reason. */
  signal?: AbortSignal | undefined
  /** Milliseconds from the call's start on a thread; for `runSync`, from now. */
  timeout?: number | undefined
  /** What to move to the thread instead of copying. */
  transfer?: readonly (Transferable | ArrayBufferLike)[] | undefined
  /** Functions that the call may run on this thread, through `currentCall()`. */
  main?: Readonly<Record<string, AnyFunction>> | undefined
}

/** Options for `map`. */
export interface MapOptions {
  /** Cancels the whole map. */
  signal?: AbortSignal | undefined
  /** Milliseconds for each item, from its start on a thread. */
  timeout?: number | undefined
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

/** A pool's state now, and its totals so far. */
export interface PoolStats {
  /** Threads that are starting or ready. */
  threads: number
  /** Calls that have not started. */
  queued: number
  /** Calls that have started, and neither ended nor been cancelled. */
  running: number
  /** Calls that gave a result. */
  completed: number
  /** Calls that threw, could not be sent, or lost their thread. */
  failed: number
  /** Calls that were aborted, timed out, dropped, or cut short by a close. */
  cancelled: number
  /** Calls that met a full queue or a closed pool. */
  refused: number
  /** Threads that died or had to be stopped. */
  restarts: number
  /** Milliseconds that started calls spent in the queue. */
  waitMs: number
  /** Milliseconds from start to end of the calls that have ended. */
  runMs: number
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
