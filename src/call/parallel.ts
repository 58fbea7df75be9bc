import { Results } from './buffer.js'
import { Callable } from './callable.js'
import type { Client } from './client.js'
import { MapCall } from './map.js'
import { split, splitSync } from './split.js'
import { calls, traceOf } from './trace.js'
import type {
  Allowed,
  ArgsThen,
  Either,
  Given,
  Head,
  Infer,
  Key,
  List,
  Mapped,
  NameIn,
  NeedsNone,
  Params,
  Result,
  Returned,
  Tail,
  Target,
  Written,
} from './inference.js'
import type { MapOptions, SplitOptions } from './types.js'

/** Arrays are listed apart, since the error for a wrong item is then one line. */
type Items<Item> = readonly Item[] | Iterable<Item> | AsyncIterable<Item>
/** The default of `T`, for `map<Name, Item>(…)` and `map<Item, R>(…)`. */
type WrittenName<Exports, First> = string extends First
  ? []
  : First extends NameIn<Exports>
    ? First
    : []
/** The items that the target takes: `Item`, if it fits. */
type ItemFor<Exports, T, Item> = [T] extends [string]
  ? [Item] extends [Head<Params<Exports, T>>]
    ? Item
    : Head<Params<Exports, T>>
  : Item
/** A map's options, which must have `args` where the target needs more than the item. */
type MapRest<T, Named, Args extends List, Item, Nested, Options> =
  NeedsNone<T, Named, Args> extends true
    ? [options?: Allowed<MapOptions<Item, Given<T, Named, Args>>, Nested> & Infer<Options>]
    : [
        options: Allowed<MapOptions<Item, Given<T, Named, Args>>, Nested> &
          Infer<Options> & { args: unknown },
      ]

/** A split's target, whose first two parameters must take numbers. */
type RangeTarget<Exports, T, Args extends List, R> = Target<
  Exports,
  T,
  (start: number, end: number, ...args: Args) => R,
  [number, number] extends [Head<Params<Exports, T>>, Head<Tail<Params<Exports, T>>>]
    ? NameIn<Exports>
    : 'an export, which must take (start: number, end: number)'
>
type SplitRest<Exports, Nested, T, Args extends List> = ArgsThen<
  T,
  Tail<Tail<Params<Exports, T>>>,
  Args,
  [options?: Allowed<SplitOptions, Nested>]
>

/** The calls that use many threads at once, which a pool and its handles share. */
export abstract class Parallel<Exports, Nested = false> extends Callable<Exports, true, Nested> {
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
    First = unknown,
    R = unknown,
    const Options extends object = {},
    T extends Key = WrittenName<Exports, First>,
    Item = [T] extends [string] ? R : First,
    Args extends List = [],
  >(
    target: Target<Exports, T, (item: Item, ...args: Args) => R>,
    items: Items<Either<T, ItemFor<Exports, T, Item>, Item>>,
    ...rest: MapRest<T, Tail<Params<Exports, T>>, Args, Item, Nested, Options>
  ): AsyncIterableIterator<Mapped<Item, Returned<Exports, T, R>, Options>>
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
  split<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: RangeTarget<Exports, T, Args, R>,
    length: number,
    ...rest: SplitRest<Exports, Nested, T, Args>
  ): Promise<Result<Returned<Exports, T, R>>[]>
  split(target: unknown, length: unknown, args?: unknown, options?: unknown): Promise<unknown> {
    const client = this.#client
    const submit = () => split(client, target, length, args, options)
    return calls.hasSubscribers ? calls.tracePromise(submit, traceOf(client, target)) : submit()
  }

  /** As `split`, but blocks. Inside a target, this thread runs ranges too. */
  splitSync<T extends Key = [], R = unknown, Args extends List = Written<T>>(
    target: RangeTarget<Exports, T, Args, R>,
    length: number,
    ...rest: SplitRest<Exports, Nested, T, Args>
  ): Result<Returned<Exports, T, R>>[]
  splitSync(target: unknown, length: unknown, args?: unknown, options?: unknown): unknown {
    const client = this.#client
    const submit = () => splitSync(client, target, length, args, options)
    return calls.hasSubscribers ? calls.traceSync(submit, traceOf(client, target)) : submit()
  }
}
