import type { ResourceLimits, WorkerOptions } from 'node:worker_threads'
import type { NameIn } from '../call/inference.js'
import type { MainFunctions } from '../call/types.js'

/** Marks a name from options that were typed without a module, so that a typed pool takes them. */
interface Unchecked {
  /** Never present. */
  unchecked?: never
}
/** What an option that names an export may be. */
export type ExportName<Exports> =
  | (string extends keyof Exports ? string : NameIn<Exports>)
  | Unchecked

/** The options that a pool and an actor share. */
export interface CommonOptions<Name> {
  /** Calls in flight on one thread. Above 1, a call that is suspended lets another run. */
  concurrency?: number | undefined
  /** Calls that may wait beyond those in flight. One more fails with `QUEUE_FULL`. Default: no limit. */
  maxQueue?: number | undefined
  /** Milliseconds that a cancelled call gets to end before its thread is stopped. */
  grace?: number | undefined
  /** Functions that every call may run on this thread. A call's own `main` goes first. */
  main?: MainFunctions | undefined
  /** Runs at each call, in the caller's context. Its value becomes `currentCall().context`. */
  context?: (() => unknown) | undefined
  /** The name of an export, which is called as `around(next)` in place of each target. */
  around?: Name | undefined
  /** As `name` is for `Worker`. */
  threadName?: string | undefined
  /** As for `Worker`. */
  argv?: readonly unknown[] | undefined
  /** As for `Worker`. */
  trackUnmanagedFds?: boolean | undefined
  /** As for `Worker`. It is copied now. */
  workerData?: unknown
  /** As for `Worker`. */
  env?: WorkerOptions['env'] | undefined
  /** As for `Worker`. */
  execArgv?: readonly string[] | undefined
  /** As for `Worker`. */
  resourceLimits?: ResourceLimits | undefined
}

/**
 * Options for a pool. `concurrency` defaults to 1, and `grace` to 1000. `Name` is what `teardown`
 * and `around` may be.
 */
export interface ThreadPoolOptions<Name = string & Unchecked> extends CommonOptions<Name> {
  /** The file whose exports the threads run: a file URL, or a path from the working directory. */
  module?: URL | string | undefined
  /** The most threads, from 1 to 1024. Default: the CPUs that this process may use. */
  threads?: number | undefined
  /** Milliseconds after which an idle thread ends. Default: never. */
  idleTimeout?: number | undefined
  /** Threads that `idleTimeout` spares. Default: 0. */
  minThreads?: number | undefined
  /** The name of an export, which each thread awaits before any orderly end. */
  teardown?: Name | undefined
  /** When a thread is replaced by a fresh one. */
  recycle?:
    | {
        /** Once it has started this many calls. */
        calls?: number | undefined
        /** Once its heap and external memory are found above this many megabytes. */
        heapMb?: number | undefined
      }
    | undefined
}

/** Options for `close`. */
export interface CloseOptions {
  /** Rejects accepted calls at once. */
  force?: boolean | undefined
  /** Milliseconds after which it goes on as `force` does. */
  timeout?: number | undefined
  /** Rejects the calls that have not started. */
  cancelQueued?: boolean | undefined
}

/** Options for `room`. */
export interface RoomOptions {
  /** Ends the wait, with the signal's reason. */
  signal?: AbortSignal | undefined
}

/** Options for `stats`. */
export interface StatsOptions {
  /** Starts `utilization`, `wait` and `run` afresh, after reading them. */
  reset?: boolean | undefined
}

/** Times in milliseconds. */
export interface Percentiles {
  /** The median. */
  p50: number
  /** Nine in ten took no longer. */
  p90: number
  /** 99 in 100 took no longer. */
  p99: number
  /** The longest. */
  max: number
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
  /** Threads that were recycled. */
  recycled: number
  /** The share of all threads' time in which they had a call, from 0 to 1. */
  utilization: number
  /** How long calls waited in the queue. */
  wait: Percentiles
  /** How long calls ran. */
  run: Percentiles
}
