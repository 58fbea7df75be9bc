// Compiled, never run: the less common ways to write a call, which 0.1 accepted too.
/* oxlint-disable typescript/no-explicit-any */

import { type Actor, type CallOptions, type MapOptions, type Settled, ThreadPool } from 'wakepool'
import type { ThreadPoolOptions } from 'wakepool'
import { same } from './same.js'
import type * as Work from './work.js'

declare const poolOptions: ThreadPoolOptions
declare const callOptions: CallOptions
declare const mapOptions: MapOptions
declare const loose: any
declare const numbers: number[]
const pair = [1, 2] as const
const identity = <T>(value: T) => value
const pool = new ThreadPool<typeof Work>(poolOptions)
const untyped = new ThreadPool(poolOptions)

same<number>()(pool.runSync(identity, [Number()]))
same<string[]>()(untyped.runSync(<T>(value: T) => [value], [String()]))
same<Promise<number[]>>()(pool.broadcast(identity, [Number()]))
same<AsyncIterableIterator<number>>()(pool.map(identity, numbers))
same<number>()(pool.runSync((a: number, b: number) => a + b, pair))
same<number>()(pool.runSync('add', pair, callOptions))
same<number>()(pool.runSync(Math.max, numbers))
same<number>()(pool.runSync((...all) => all.length, numbers))
same<number>()(pool.runSync((n: number = 1) => n))
same<number>()(pool.runSync((n?: number) => n ?? 1, [], callOptions))
same<number>()(pool.runSync(() => Number(), undefined, callOptions))
same<number>()(pool.runSync(({ a }, [b]) => a + b!, [{ a: 1 }, [2]]))
same<'a' | 'b'>()(pool.runSync((mode: 'a' | 'b') => mode, ['a']))
same<number>()(pool.runSync((point: [number, number]) => point[0], [[1, 2]]))
same<number>()(pool.runSync('pick', ['a', [1, 2]]))
same<AsyncIterableIterator<number>>()(pool.map('pick', ['a', 'b']))
same<AsyncIterableIterator<number>>()(pool.map('area', [[1, 2]]))
same<AsyncIterableIterator<'pong'>>()(pool.map('ping', numbers))
same<AsyncIterableIterator<number>>()(pool.map(() => Number(), numbers))
same<AsyncIterableIterator<string | Settled<string, string>>>()(
  pool.map('greet', [String()], mapOptions),
)
same<AsyncIterableIterator<number>>()(
  pool.stream(function* () {
    yield Number()
  }),
)
same<AsyncIterableIterator<number>>()(
  pool.stream(
    async function* (n) {
      yield n
    },
    [1],
  ),
)

same<number>()(pool.runSync<'add'>('add', [1, 2]))
same<string>()(pool.runSync<[number], string>((n) => n.toFixed(), [1]))
same<AsyncIterableIterator<number>>()(untyped.map<string, number>((text) => text.length, ['a']))
same<AsyncIterableIterator<string>>()(pool.map<'greet', string>('greet', ['a']))
same<AsyncIterableIterator<Settled<number, string>>>()(
  pool.map<number, string, { settle: true }>(String, [1], { settle: true }),
)

pool.run(loose, [1, 2])
pool.run(loose)
pool.run('add', loose)
pool.map(loose, numbers)
untyped.run(String(), numbers)
untyped.run('anything')
untyped.map(String(), numbers)
new ThreadPool<any>().run('anything', [1])
new ThreadPool<any>().map('anything', [1])

export function offload<Args extends unknown[], R>(target: (...args: Args) => R, ...args: Args) {
  return pool.run(target, args)
}
export function each<Item, R>(target: (item: Item) => R, items: Item[]) {
  return pool.map(target, items)
}
export function named<Name extends string>(name: Name) {
  return untyped.run(name, [1])
}
export function through<Exports>(any: ThreadPool<Exports>) {
  return any.run((n) => n + 1, [1])
}
export function constrained<F extends (n: number) => string>(target: F) {
  return pool.run(target, [1])
}
same<Promise<string>>()(offload((n: number) => String(n), 1))
export const widened: ThreadPool = pool
export const anything: ThreadPool<any> = pool
export const narrowed: ThreadPool<Pick<typeof Work, 'add'>> = pool
export const inferred: ThreadPool<typeof Work> = new ThreadPool({ module: './work.js' })

export function bounded<Exports extends { add(a: number, b: number): number }>(
  any: ThreadPool<Exports>,
  name: Parameters<typeof untyped.run>[0],
) {
  return [any.run(identity, [1]), any.map((n) => n + 1, [1]), name]
}
export class Logged extends ThreadPool<typeof Work> {
  double(n: number): Promise<number> {
    return this.run('add', [n, n])
  }
}
export const typed: ThreadPool<typeof Work> = untyped
export const bound = pool.run.bind(pool)
same<Promise<unknown>>()(untyped.run(`name${Number()}`))
same<Promise<string | number>>()(
  pool.run(Number() ? () => Number() : () => String() as string | number),
)
same<Promise<string>>()(new ThreadPool<Record<string, (n: number) => string>>().run(String(), [1]))
export const results: Promise<number[]> = Promise.all(numbers.map((n) => pool.run('add', [n, n])))

declare const account: Actor<typeof Work, 'Account'>
export const anyActor: Actor = account
export const closable: ThreadPool<unknown>[] = [pool, untyped]
export const objects: ThreadPool<object>[] = [pool, untyped]
export function poolOf<Exports>(options: ThreadPoolOptions) {
  return new ThreadPool<Exports>(options)
}
export interface MoreOptions extends ThreadPoolOptions, MapOptions {}

same<AsyncIterableIterator<number>>()(pool.map(parseInt, new Set(['1'])))
same<AsyncIterableIterator<number>>()(pool.map(Math.max, numbers, { settle: false }))
same<AsyncIterableIterator<string>>()(pool.map('greet', pool.stream('lines', ['a'])))
same<AsyncIterableIterator<number>>()(pool.map((n) => n + 1, pair))
same<AsyncIterableIterator<string>>()(pool.map('greet', []))
same<AsyncIterableIterator<string>>()(pool.map('greet', loose))
same<{}>()(pool.runSync(() => ({})))
same<any>()(pool.runSync(JSON.parse, ['1']))
export function greetAll<Text extends string>(texts: Text[], text: Text) {
  return [pool.map('greet', texts), pool.run('greet', [text])]
}
export function count<N extends number>(target: () => N): Promise<number> {
  return pool.run(target)
}
