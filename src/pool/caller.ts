import { checkOptions } from '../check.js'
import type { Task } from '../task/index.js'
import type { Dispatcher } from './dispatcher.js'
import { run, runSync, task } from './faces.js'
import { closeChecks } from './options.js'
import { Stream } from './stream.js'
import type { ArgsThen, CallOptions, CallRest, NameIn, Result, ReturnOf, Yield } from './types.js'

/** A function to send as source text, where `Inline` allows one. */
type InlineTarget<Inline, Args extends unknown[], R> = ((...args: Args) => R) & Inline
type InlineRest<Args extends unknown[]> = ArgsThen<Args, [options: CallOptions]>

/** The calls that a pool and an actor share. `Inline` is `never` where only names are targets. */
export abstract class Caller<Exports, Inline> {
  readonly #dispatcher: Dispatcher

  /** @internal */
  constructor(dispatcher: Dispatcher) {
    this.#dispatcher = dispatcher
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
    return run(this.#dispatcher, target, args, options)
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
    return runSync(this.#dispatcher, target, args, options)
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
    return task(this.#dispatcher, target, args, options)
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
    return new Stream(this.#dispatcher, target, args, options)
  }

  /** Starts every thread, and resolves when all have loaded the module. */
  ready(): Promise<void> {
    return this.#dispatcher.ready()
  }

  /**
   * Refuses new calls, lets accepted ones finish, and ends the threads.
   * With `force`, accepted calls are rejected at once instead.
   */
  async close(options?: {
    /** Rejects accepted calls at once. */
    force?: boolean | undefined
  }): Promise<void> {
    await this.#dispatcher.close(checkOptions(options, closeChecks).force ?? false)
  }

  /** Closes, at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }
}
