import { Parallel } from '../call/parallel.js'
import type {
  ArgsThen,
  Key,
  List,
  Params,
  Result,
  Returned,
  Target,
  Written,
} from '../call/inference.js'
import type { BroadcastOptions, Untyped } from '../call/types.js'
import { poolSettings } from './options.js'
import { Control } from './control.js'
import type {
  CloseOptions,
  ExportName,
  PoolStats,
  RoomOptions,
  StatsOptions,
  ThreadPoolOptions,
} from './types.js'

/**
 * Runs a module's exports, or functions that capture nothing, on other threads.
 *
 * @example
 * const pool = new ThreadPool<typeof import('./work.js')>({ module: './work.js' })
 * await pool.run('render', [text])
 * await pool.close()
 */
export class ThreadPool<Exports = Untyped> extends Parallel<Exports> {
  readonly #control: Control

  /** A number means `{ threads }`. No thread starts until a call needs it. */
  constructor(options?: ThreadPoolOptions<NoInfer<ExportName<Exports>>> | number) {
    const control = new Control(poolSettings(options))
    super(control.client)
    this.#control = control
  }

  /** Starts every thread and runs a target once on each. A thread started later does not get it. */
  broadcast<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: Target<Exports, T, (...args: Args) => R>,
    ...rest: ArgsThen<T, Params<Exports, T>, Args, [options?: BroadcastOptions]>
  ): Promise<Result<Returned<Exports, T, R>>[]>
  broadcast(target: unknown, args?: unknown, options?: unknown): Promise<unknown[]> {
    return this.#control.broadcast(target, args, options)
  }

  /**
   * Runs a target on each started thread, and on each that starts later, before any other call.
   *
   * @example
   * await pool.setup('connect', [config])
   */
  setup<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: Target<Exports, T, (...args: Args) => R>,
    ...rest: ArgsThen<T, Params<Exports, T>, Args, []>
  ): Promise<void>
  setup(target: unknown, args?: unknown): Promise<void> {
    return this.#control.setup(target, args)
  }

  /** Replaces every thread once it has finished its calls, so that later calls see the module afresh. */
  recycle(): Promise<void> {
    return this.#control.recycle()
  }

  /** Starts every thread, and resolves when all have loaded the module. */
  ready(): Promise<void> {
    return this.#control.ready()
  }

  /** Resolves when the queue has a place, which this thread's next call is then sure of. */
  room(options?: RoomOptions): Promise<void> {
    return this.#control.room(options)
  }

  /** What it is doing now, and has done so far. */
  stats(options?: StatsOptions): PoolStats {
    return this.#control.stats(options)
  }

  /** Refuses new calls, lets accepted ones finish, and ends the threads. */
  close(options?: CloseOptions): Promise<void> {
    return this.#control.close(options)
  }

  /** Closes, at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }
}
