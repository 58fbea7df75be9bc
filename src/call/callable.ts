import { NATIVE } from '../codec/index.js'
import { POOL_KIND } from '../message/handles.js'
import type { Task } from '../task/index.js'
import { Results } from './buffer.js'
import type { Client } from './client.js'
import { run, runSync, task } from './run.js'
import { StreamCall } from './stream.js'
import { calls, traceOf } from './trace.js'
import type {
  Allowed,
  ArgsThen,
  Key,
  List,
  Params,
  Result,
  Returned,
  Target,
  Written,
  Yield,
} from './inference.js'
import type { CallOptions } from './types.js'

/** A function to send as source text, where `Inline` allows one. */
type Fn<Inline, Args extends List, R> = Inline extends true ? (...args: Args) => R : never
type CallRest<Exports, Nested, T, Args extends List> = ArgsThen<
  T,
  Params<Exports, T>,
  Args,
  [options?: Allowed<CallOptions, Nested>]
>

/** An untyped module fits any handle, and any module fits an untyped handle. */
type Targets<Exports> = string extends keyof Exports ? {} : Partial<Exports>
declare const targets: unique symbol

/**
 * The calls that pools, actors and their handles share. A target is a name in `Exports` or, where
 * `Inline` is true, a function that captures nothing, which is sent as source text.
 */
export abstract class Callable<Exports, Inline, Nested = false> {
  /** Exists only as a type, so that a handle accepts only what has its targets. */
  declare readonly [targets]?: Targets<Exports>
  readonly #client: Client

  /** @internal */
  constructor(client: Client) {
    this.#client = client
    client.pool = this
  }

  /**
   * Runs a target on another thread. Every failure is a rejection. The target is a name or, for
   * a pool, a function that captures nothing, which is sent as source text.
   *
   * @example
   * const html = await pool.run('render', [text], { timeout: 1000 })
   */
  run<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: Target<Exports, T, Fn<Inline, Args, R>>,
    ...rest: CallRest<Exports, Nested, T, Args>
  ): Promise<Result<Returned<Exports, T, R>>>
  run(target: unknown, args?: unknown, options?: unknown): Promise<unknown> {
    const client = this.#client
    if (!calls.hasSubscribers) return run(client, target, args, options)
    return calls.tracePromise(
      run,
      traceOf(client, target),
      undefined,
      client,
      target,
      args,
      options,
    )
  }

  /** Runs a target on another thread, and blocks this one for its result, even if it is async. */
  runSync<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: Target<Exports, T, Fn<Inline, Args, R>>,
    ...rest: CallRest<Exports, Nested, T, Args>
  ): Result<Returned<Exports, T, R>>
  runSync(target: unknown, args?: unknown, options?: unknown): unknown {
    const client = this.#client
    if (!calls.hasSubscribers) return runSync(client, target, args, options)
    return calls.traceSync(
      runSync,
      traceOf(client, target),
      undefined,
      client,
      target,
      args,
      options,
    )
  }

  /** A call as a lazy task: submitted at its first poll, and cancelled by being dropped. */
  task<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: Target<Exports, T, Fn<Inline, Args, R>>,
    ...rest: CallRest<Exports, Nested, T, Args>
  ): Task<Result<Returned<Exports, T, R>>>
  task(target: unknown, args?: unknown, options?: unknown): Task<unknown> {
    return task(this.#client, target, args, options)
  }

  /**
   * Runs a generator or async generator on another thread, and gives its values.
   * It pauses when far ahead. Leaving the loop early runs its `finally`.
   */
  stream<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: Target<Exports, T, Fn<Inline, Args, R>>,
    ...rest: CallRest<Exports, Nested, T, Args>
  ): AsyncIterableIterator<Yield<Returned<Exports, T, R>>>
  stream(target: unknown, args?: unknown, options?: unknown): AsyncIterableIterator<unknown> {
    return new Results(new StreamCall(this.#client, target, args, options))
  }

  /** @internal */
  [NATIVE](): [kind: number, id: number] {
    return [POOL_KIND, this.#client.nativeId]
  }
}
