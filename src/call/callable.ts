import { NATIVE } from '../codec/index.js'
import { POOL_KIND } from '../message/handles.js'
import type { Task } from '../task/index.js'
import { Results } from './buffer.js'
import type { Client } from './client.js'
import { run, runSync, task } from './run.js'
import { StreamCall } from './stream.js'
import { calls, traceOf } from './trace.js'
import type { ArgsThen, CallOptions, CallRest, NameIn, Result, ReturnOf, Yield } from './types.js'

/** A function to send as source text, where `Inline` allows one. */
type InlineTarget<Inline, Args extends unknown[], R> = ((...args: Args) => R) & Inline
type InlineRest<Args extends unknown[]> = ArgsThen<Args, [options: CallOptions]>

/** The calls that pools, actors and their handles share. `Inline` is `never` where only names are targets. */
export abstract class Callable<Exports, Inline> {
  readonly #client: Client

  /** @internal */
  constructor(client: Client) {
    this.#client = client
    client.pool = this
  }

  /**
   * Runs a target on another thread. Every failure is a rejection.
   *
   * @example
   * const html = await pool.run('render', [text], { timeout: 1000 })
   */
  run<Name extends NameIn<Exports>>(
    target: Name,
    ...rest: CallRest<Exports[Name]>
  ): Promise<Result<ReturnOf<Exports[Name]>>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  run<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    args: [...Args],
    options?: CallOptions,
  ): Promise<Result<R>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  run<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    ...rest: InlineRest<Args>
  ): Promise<Result<R>>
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
  runSync<Name extends NameIn<Exports>>(
    target: Name,
    ...rest: CallRest<Exports[Name]>
  ): Result<ReturnOf<Exports[Name]>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  runSync<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    args: [...Args],
    options?: CallOptions,
  ): Result<R>
  /** The same, for a function that captures nothing. It is sent as source text. */
  runSync<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    ...rest: InlineRest<Args>
  ): Result<R>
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
  task<Name extends NameIn<Exports>>(
    target: Name,
    ...rest: CallRest<Exports[Name]>
  ): Task<Result<ReturnOf<Exports[Name]>>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  task<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    args: [...Args],
    options?: CallOptions,
  ): Task<Result<R>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  task<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    ...rest: InlineRest<Args>
  ): Task<Result<R>>
  task(target: unknown, args?: unknown, options?: unknown): Task<unknown> {
    return task(this.#client, target, args, options)
  }

  /**
   * Runs a generator or async generator on another thread, and gives its values.
   * It pauses when far ahead. Leaving the loop early runs its `finally`.
   */
  stream<Name extends NameIn<Exports>>(
    target: Name,
    ...rest: CallRest<Exports[Name]>
  ): AsyncIterableIterator<Yield<ReturnOf<Exports[Name]>>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  stream<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    args: [...Args],
    options?: CallOptions,
  ): AsyncIterableIterator<Yield<R>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  stream<Args extends unknown[], R>(
    target: InlineTarget<Inline, Args, R>,
    ...rest: InlineRest<Args>
  ): AsyncIterableIterator<Yield<R>>
  stream(target: unknown, args?: unknown, options?: unknown): AsyncIterableIterator<unknown> {
    return new Results(new StreamCall(this.#client, target, args, options))
  }

  /** @internal */
  [NATIVE](): [kind: number, id: number] {
    return [POOL_KIND, this.#client.nativeId]
  }
}
