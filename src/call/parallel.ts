import { Results } from './buffer.js'
import { Callable } from './callable.js'
import type { Client } from './client.js'
import { MapCall } from './map.js'
import { split, splitSync } from './split.js'
import { calls, traceOf } from './trace.js'
import type {
  ArgsOf,
  ArgsThen,
  MapOptions,
  Mapped,
  NameIn,
  Result,
  ReturnOf,
  SplitOptions,
} from './types.js'

type Items<Item> = Iterable<Item> | AsyncIterable<Item>
/** The type of a map's items: `never` if the target needs more than one argument. */
type ItemOf<Args extends unknown[]> = Args extends []
  ? unknown
  : [Args[0]] extends Args
    ? Args[0]
    : never
type AfterRange<Args extends unknown[]> = Args extends [unknown?, unknown?, ...infer Rest]
  ? Rest
  : Args

/** The calls that use many threads at once, which a pool and its handles share. */
export abstract class Parallel<Exports> extends Callable<Exports, unknown> {
  readonly #client: Client

  /** @internal */
  constructor(client: Client) {
    super(client)
    this.#client = client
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
    return new Results(new MapCall(this.#client, target, items, options))
  }

  /**
   * Cuts 0 to `length` into ranges, runs `target(start, end, ...args)` for each, and gives the
   * results in the ranges' order.
   *
   * @example
   * const sums = await pool.split('sum', numbers.length, [numbers])
   */
  split<Name extends NameIn<Exports>>(
    target: Name,
    length: number,
    ...rest: ArgsThen<AfterRange<ArgsOf<Exports[Name]>>, [options: SplitOptions]>
  ): Promise<Result<ReturnOf<Exports[Name]>>[]>
  /** The same, for a function that captures nothing. It is sent as source text. */
  split<R, Args extends unknown[] = []>(
    target: (start: number, end: number, ...args: Args) => R,
    length: number,
    args?: [...Args],
    options?: SplitOptions,
  ): Promise<Result<R>[]>
  split(target: unknown, length: unknown, args?: unknown, options?: unknown): Promise<unknown> {
    const client = this.#client
    const submit = () => split(client, target, length, args, options)
    return calls.hasSubscribers ? calls.tracePromise(submit, traceOf(client, target)) : submit()
  }

  /** As `split`, but blocks. Inside a target, this thread runs ranges too. */
  splitSync<Name extends NameIn<Exports>>(
    target: Name,
    length: number,
    ...rest: ArgsThen<AfterRange<ArgsOf<Exports[Name]>>, [options: SplitOptions]>
  ): Result<ReturnOf<Exports[Name]>>[]
  /** The same, for a function that captures nothing. It is sent as source text. */
  splitSync<R, Args extends unknown[] = []>(
    target: (start: number, end: number, ...args: Args) => R,
    length: number,
    args?: [...Args],
    options?: SplitOptions,
  ): Result<R>[]
  splitSync(target: unknown, length: unknown, args?: unknown, options?: unknown): unknown {
    const client = this.#client
    const submit = () => splitSync(client, target, length, args, options)
    return calls.hasSubscribers ? calls.traceSync(submit, traceOf(client, target)) : submit()
  }
}
