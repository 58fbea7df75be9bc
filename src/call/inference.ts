// How a call's types follow from its target, which is an export's name or an inline function.
//
// Each method has one signature, since with overloads the compiler blames the wrong one.
// `T` is the name, and `Args` and `R` are an inline function's parameters and result.
// A condition that always holds keeps an alias's name out of errors, which then list its members.

import type { Actor, Methods } from '../pool/actor.js'
import type { ThreadPool } from '../pool/thread-pool.js'
import type { Task } from '../task/index.js'
import type { ActorHandle, PoolHandle } from './handle.js'
import type { AnyFunction, Settled } from './types.js'

/** The function that an export is, or promises. */
type FunctionOf<Export> = Extract<Awaited<Export>, AnyFunction>
/** The names of the exports that can be called. */
export type NameIn<Exports> = [Exports] extends [unknown]
  ? string &
      {
        [Name in keyof Exports]-?: [FunctionOf<Exports[Name]>] extends [never] ? never : Name
      }[keyof Exports]
  : never

type ParamsOf<Export> = FunctionOf<Export> extends (...args: infer Args) => unknown ? Args : never
type ReturnOf<Export> = FunctionOf<Export> extends (...args: never[]) => infer R ? R : never

/**
 * The bound of `T`. It admits a name, and the parameters in `run<[number], string>(fn, [1])`.
 * It admits no function, so for one `T` is this very type.
 */
export type Key = Iterable<unknown>
/** The bound of `Args`. The `[]` makes the compiler read an array literal as a tuple. */
export type List = unknown[] | []
/** The default of `Args`: the parameters, if they were written out as `T`. */
export type Written<T> = T extends unknown[] ? T : []
/** Accepts anything, but lets the compiler infer `T` from it. */
export type Infer<T> = [T] extends [never] ? T : unknown

/** Apart from `Kind`, where the compiler would take both branches for the bound of `T`. */
type IsName<T> = [T] extends [string] ? true : false
type Kind<T> = T extends unknown ? (IsName<T> extends true ? 'name' : 'inline') : never

/**
 * `Named` for a name, and otherwise `Inline`. Until it knows `T`, the compiler sees `Inline` alone,
 * which it needs to infer a generic function's result. The lookup serves a name of generic type.
 */
export type Either<T, Named, Inline> = 0 extends 0
  ? | (T extends unknown ? (Kind<T> extends 'name' ? Named : Inline) : never)
    | { name: Named; inline: never }[Kind<T>]
  : never

/** What `target` must be, and where `T` is inferred. `Inline` is `never` on an actor. */
export type Target<Exports, T, Inline, Names = NameIn<Exports>> = [Exports] extends [unknown]
  ? Either<T, [T] extends [never] ? T : Names, [Inline] extends [never] ? Names : Inline>
  : never

/** The parameters of the export `T`. A wrong name takes any, so that it is the only error. */
export type Params<Exports, T> = string extends keyof Exports
  ? ParamsOf<Exports[T & keyof Exports]>
  : [T] extends [NameIn<Exports>]
    ? ParamsOf<Exports[T & keyof Exports]>
    : unknown[]
/** What the target returns. */
export type Returned<Exports, T, R> = [T] extends [string]
  ? ReturnOf<Exports[T & keyof Exports]>
  : R

/** The first parameter. */
export type Head<Args> = Args extends [] ? unknown : Args[0 & keyof Args]
/** The parameters after the first. */
export type Tail<Args> = Args extends [] ? [] : Args extends [unknown?, ...infer Rest] ? Rest : []

/** The arguments for an export's parameters `Named`, or for an inline function's. */
export type Given<T, Named, Args extends List> = 0 extends 0
  ? Either<T, Readonly<Named>, readonly [...Args]>
  : never
/** Whether the target needs no arguments. */
export type NeedsNone<T, Named, Args> = [] extends ([T] extends [string] ? Named : Args)
  ? true
  : false
/** `args`, which may be left out only where the target needs none, and then `Rest`. */
export type ArgsThen<T, Named, Args extends List, Rest extends unknown[]> =
  NeedsNone<T, Named, Args> extends true
    ? [args?: Given<T, Named, Args>, ...rest: Rest]
    : [args: Given<T, Named, Args>, ...rest: Rest]

/** `Options`, without those that a nested call takes from its outermost call. */
export type Allowed<Options, Nested> = Nested extends true
  ? Omit<Options, 'priority' | 'main' | 'key'>
  : Options

/** What a value arrives as on another thread. */
type Sent<Value> =
  Value extends ThreadPool<infer Exports>
    ? PoolHandle<Exports>
    : Value extends Actor<infer Exports, infer Name>
      ? ActorHandle<Methods<Exports[Name]>>
      : Value
type Driven<R> = R extends Generator<unknown, infer T, never> ? T : R extends Task<infer T> ? T : R
/** What a call gives for a target that returns `R`. */
export type Result<R> = Sent<Driven<Awaited<R>>>
/** What a stream gives for a target that returns `R`. */
export type Yield<R> =
  Awaited<R> extends AsyncIterable<infer T>
    ? Sent<T>
    : Awaited<R> extends Iterable<infer T>
      ? Sent<Awaited<T>>
      : unknown
/** What a map gives for each item. */
export type Mapped<Item, R, Options> = Options extends { settle: true }
  ? Settled<Item, Result<R>>
  : Options extends { settle: false | undefined }
    ? Result<R>
    : 'settle' extends keyof Options
      ? Result<R> | Settled<Item, Result<R>>
      : Result<R>
