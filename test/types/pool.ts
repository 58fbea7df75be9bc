// Compiled, never run.

import { Actor, all, runTask, type Settled, ThreadPool } from 'wakepool'
import { type ActorHandle, currentCall, type PoolHandle, type PoolStats } from 'wakepool'
import { withCall } from 'wakepool/testing'
import { same } from './same.js'
import type * as Work from './work.js'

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

const account = new Actor<typeof Work, 'Account'>({
  module: './work.js',
  name: 'Account',
  args: [1],
})
same<Promise<boolean>>()(account.run('withdraw', [1]))
same<AsyncIterableIterator<Date>>()(account.stream('history'))
same<number>()(new Actor<typeof Work>({ module: './work.js', name: 'Clock' }).runSync('now'))
same<unknown>()(new Actor({ module: './work.js', name: 'Any', args: [1] }).runSync('any', [1]))

// @ts-expect-error The constructor needs its argument.
new Actor<typeof Work>({ module: './work.js', name: 'Account' })
// @ts-expect-error It is not a class.
new Actor<typeof Work>({ module: './work.js', name: 'add' })

same<AsyncIterableIterator<number>>()(pool.map('add', [1], { args: [2] }))
same<AsyncIterableIterator<string>>()(
  pool.map((n, text) => text.repeat(n), [1], { args: ['a'], key: (n) => n % 2 }),
)
same<AsyncIterableIterator<Settled<string, string>>>()(
  pool.map('greet', [String()], { key: (text) => text.length, settle: true, args: [2] }),
)
pool.map((bytes) => bytes.length, [new Uint8Array()], { transfer: (bytes) => [bytes.buffer] })
same<Promise<number[]>>()(pool.split('sum', 9, [new Float64Array()], { pieces: 2 }))
same<number[]>()(pool.splitSync((start, end) => end - start, 9))
same<string[]>()(pool.splitSync((start, end, text) => text.slice(start, end), 9, ['a']))
same<unknown[]>()(new ThreadPool().splitSync('anything', 9, [1]))
same<Promise<void>>()(pool.setup('greet', ['a']))
same<Promise<void>>()(pool.setup((text) => text.length, ['a']))
same<PoolStats>()(account.stats({ reset: true }))
same<Promise<void>>()(pool.room({ signal: AbortSignal.abort() }))
same<Promise<void>>()(pool.close({ timeout: 1, cancelQueued: true }))
same<number>()(withCall({ pool, context: 1 }, () => Number()))

new ThreadPool<typeof Work>({ teardown: 'ping', around: 'around' })
new ThreadPool({ teardown: 'anything', around: String() })
new Actor<typeof Work>({ module: './work.js', name: 'Clock', around: 'around' })
new Actor({ module: './work.js', name: 'Any', around: 'anything' })

const nested = currentCall<typeof Work>().pool
same<Promise<number>>()(nested.run('add', [1, 2], { timeout: 1 }))
same<AsyncIterableIterator<number>>()(nested.map('add', [1], { args: [2] }))
same<Promise<number>>()(pool.run('delegate', [pool, account]))
same<Promise<number>>()(nested.run('delegate', [nested, account]))
same<number>()(pool.runSync((inner) => inner.runSync('add', [1, 2]), [pool]))
same<PoolHandle<typeof Work>>()(pool.runSync(() => pool))
same<ActorHandle<Work.Account>>()(pool.runSync(() => account))
export const untyped: PoolHandle = pool
// @ts-expect-error It is another class's actor.
pool.run('delegate', [pool, new Actor<typeof Work, 'Clock'>({ module: '', name: 'Clock' })])
// @ts-expect-error It is another module's pool.
pool.run('delegate', [new ThreadPool<{ add(a: string): string }>(), account])
// @ts-expect-error An actor is no pool.
pool.run('delegate', [account, account])
