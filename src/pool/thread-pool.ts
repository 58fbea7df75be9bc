import { Caller } from './caller.js'
import { Dispatcher } from './dispatcher.js'
import { broadcast } from './faces.js'
import { Mapping } from './map.js'
import { poolSettings } from './options.js'
import type {
  ArgsOf,
  ArgsThen,
  MapOptions,
  Mapped,
  NameIn,
  PoolStats,
  Result,
  ReturnOf,
  ThreadPoolOptions,
  Untyped,
} from './types.js'

type Items<Item> = Iterable<Item> | AsyncIterable<Item>
/** The type of a map's items: `never` if the target needs more than one argument. */
type ItemOf<Args extends unknown[]> = Args extends []
  ? unknown
  : [Args[0]] extends Args
    ? Args[0]
    : never

/**
 * Runs a module's exports, or functions that capture nothing, on other threads.
 *
 * @example
 * const pool = new ThreadPool<typeof import('./work.js')>({ module: './work.js' })
 * await pool.run('render', [text])
 * await pool.close()
 */
export class ThreadPool<Exports = Untyped> extends Caller<Exports, unknown> {
  readonly #dispatcher: Dispatcher

  /** A number means `{ threads }`. No thread starts until a call needs it. */
  constructor(options?: ThreadPoolOptions | number) {
    const dispatcher = new Dispatcher(poolSettings(options))
    super(dispatcher)
    this.#dispatcher = dispatcher
  }

  /**
   * Runs a target once for each item, and gives the results in the items' order.
   * It reads only so far ahead, so `items` may be endless.
   *
   * @example
   * for await (const html of pool.map('render', texts)) console.log(html)
   */
  map<
    Name extends NameIn<Exports>,
    Item extends ItemOf<ArgsOf<Exports[Name]>>,
    const Options extends MapOptions = {},
  >(
    target: Name,
    items: Items<Item>,
    options?: Options,
  ): AsyncIterableIterator<Mapped<Item, ReturnOf<Exports[Name]>, Options>>
  /** The same, for a function that captures nothing. It is sent as source text. */
  map<Item, R, const Options extends MapOptions = {}>(
    target: (item: Item) => R,
    items: Items<Item>,
    options?: Options,
  ): AsyncIterableIterator<Mapped<Item, R, Options>>
  map(target: unknown, items: unknown, options?: unknown): AsyncIterableIterator<unknown> {
    return new Mapping(this.#dispatcher, target, items, options)
  }

  /** Starts every thread and runs a target once on each. A thread started later does not get it. */
  broadcast<Name extends NameIn<Exports>>(
    target: Name,
    ...rest: ArgsThen<ArgsOf<Exports[Name]>, []>
  ): Promise<Result<ReturnOf<Exports[Name]>>[]>
  /** The same, for a function that captures nothing. It is sent as source text. */
  broadcast<Args extends unknown[], R>(
    target: (...args: Args) => R,
    args: [...Args],
  ): Promise<Result<R>[]>
  /** The same, for a function that captures nothing. It is sent as source text. */
  broadcast<Args extends unknown[], R>(
    target: (...args: Args) => R,
    ...rest: ArgsThen<Args, []>
  ): Promise<Result<R>[]>
  broadcast(target: unknown, args?: unknown): Promise<unknown[]> {
    return broadcast(this.#dispatcher, target, args)
  }

  /** What the pool is doing now, and has done so far. */
  stats(): PoolStats {
    return this.#dispatcher.stats()
  }
}
