// Compiled, never run. `same` compiles only where two types are the same.

import { Actor, all, runTask, type Settled, ThreadPool } from 'wakepool'
import type * as Work from './work.js'

type Equal<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
declare function same<Expected>(): <Actual>(
  actual: Actual,
  ...wrong: Equal<Actual, Expected> extends true ? [] : [never]
) => void

const pool = new ThreadPool<typeof Work>({ module: './work.js' })

same<Promise<number>>()(pool.run('add', [1, 2]))
same<string>()(pool.runSync('greet', ['a'], { timeout: 1 }))
same<'pong'>()(pool.runSync('ping'))
same<number[]>()(pool.runSync('lazy', [1]))
same<boolean>()(pool.runSync('asTask'))
same<{ bytes: Uint8Array<ArrayBuffer> }>()(pool.runSync('pixels', [1]))
same<Promise<number[]>>()(pool.broadcast('add', [1, 2]))
same<AsyncIterableIterator<string>>()(pool.stream('lines', ['a']))
same<AsyncIterableIterator<string>>()(pool.map('greet', ['a']))
same<AsyncIterableIterator<Settled<string, string>>>()(
  pool.map('greet', [String(1)], { settle: true }),
)
same<AsyncIterableIterator<number>>()(pool.map((text) => text.length, ['a'], { ordered: false }))
same<number>()(pool.runSync((a, b) => a * b.length, [1, 'b']))
same<Promise<number>>()(pool.run(async () => Math.random()))
same<[number, string]>()(
  runTask(function* () {
    return yield* all([pool.task('add', [1, 2]), pool.task('greet', ['a'])])
  }).value,
)
same<unknown>()(new ThreadPool().runSync('anything', [1]))

// @ts-expect-error There is no such export.
pool.run('subtract', [1, 2])
// @ts-expect-error It is not a function.
pool.run('version')
// @ts-expect-error An argument has the wrong type.
pool.run('add', [1, '2'])
// @ts-expect-error An argument is missing.
pool.runSync('add', [1])
// @ts-expect-error All are.
pool.task('add')
// @ts-expect-error An inline function's arguments are checked too.
pool.run((text: string) => text, [1])
// @ts-expect-error The items have the wrong type.
pool.map('greet', [1])
// @ts-expect-error An item is only one argument.
pool.map('add', [1])
// @ts-expect-error There is no such option.
pool.run('ping', [], { timeOut: 1 })

const account = new Actor<typeof Work, 'Account'>({
  module: './work.js',
  name: 'Account',
  args: [1],
})
same<Promise<boolean>>()(account.run('withdraw', [1]))
same<AsyncIterableIterator<Date>>()(account.stream('history'))
same<number>()(new Actor<typeof Work>({ module: './work.js', name: 'Clock' }).runSync('now'))
same<unknown>()(new Actor({ module: './work.js', name: 'Any', args: [1] }).runSync('any', [1]))

// @ts-expect-error That is another class's method.
account.run('now')
// @ts-expect-error The argument has the wrong type.
account.run('withdraw', ['1'])
// @ts-expect-error An actor takes no inline function.
account.run(() => 1)
// @ts-expect-error The constructor needs its argument.
new Actor<typeof Work>({ module: './work.js', name: 'Account' })
// @ts-expect-error It is not a class.
new Actor<typeof Work>({ module: './work.js', name: 'add' })
