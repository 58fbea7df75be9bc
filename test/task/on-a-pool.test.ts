// Tasks that wait for a pool, and tasks that run on one.

import { AsyncLocalStorage } from 'node:async_hooks'
import { describe, expect, test } from 'vitest'
import { all, group, race, runTask, sleep, timeout } from 'wakepool'
import { makePool, printed, reasonOf, script, ways } from '../pool/helpers'
import { attempt, code, executors, never, source } from './helpers'

const module = new URL('../fixtures/habits.mjs', import.meta.url)
const [ARRIVED, GATE, COUNT] = [0, 1, 2]

describe.each(executors)('%s', (_, execute) => {
  test('never starts a queued call that is dropped', async () => {
    const pool = makePool()
    const first = pool.run('hold', [ARRIVED, GATE])
    await execute(race([pool.task('bump', [COUNT]), source(1)]))
    pool.open(GATE)
    expect((await Promise.all([first, pool.run('bump', [COUNT])]))[1]).toBe(1)
  })

  test('submits nothing for a call that is never polled', async () => {
    const pool = makePool()
    await execute(race([source(0), pool.task('id')]))
    expect(pool.stats()).toMatchObject({ threads: 0, cancelled: 0 })
  })

  test("cancels a group's calls when one fails", async () => {
    const pool = makePool({ threads: 2, grace: 0 })
    const task = group(function* (g) {
      g.spawn(pool.task('hold', [ARRIVED, GATE]))
      yield* g.spawn(pool.task('failInWorker'))
    })
    await expect(execute(task)).rejects.toThrow('failed')
    expect(pool.stats()).toMatchObject({ failed: 1, cancelled: 1 })
  })

  test.each([
    ['its own option', (pool) => pool.task('hold', [ARRIVED, GATE], { timeout: 5 })],
    ['the combinator', (pool) => timeout(pool.task('hold', [ARRIVED, GATE]), { ms: 5 })],
  ])('times a call out by %s', async (_, make) => {
    const pool = makePool({ grace: 0 })
    expect(await reasonOf(execute(make(pool)))).toMatchObject(code('TIMEOUT'))
    expect((await execute(pool.task('add', [1, 2]))).value).toBe(3)
  })

  test("throws a pool's refusals inside the task", async () => {
    const [closed, broken] = [makePool(), makePool({ module: './missing.mjs' })]
    await closed.close()
    const { value } = await execute(all([closed, broken].map((pool) => attempt(pool.task('id')))))
    expect(value).toMatchObject([code('CLOSED'), code('LOAD')])
  })

  test('keeps its context across a call', async () => {
    const [pool, storage] = [makePool(), new AsyncLocalStorage()]
    await storage.run('other', () => pool.ready())
    const outcome = storage.run('mine', execute, function* () {
      yield* pool.task('later', [5])
      return storage.getStore()
    })
    expect((await outcome).value).toBe('mine')
  })
})

test('runTask finds a deadlock once its calls have ended, whatever the pool still runs', async () => {
  const pool = makePool({ threads: 2 })
  pool.run('hold', [ARRIVED, GATE]).catch(() => {})
  const stuck = async () => runTask(all([pool.task('id'), sleep(1), never()]))
  expect(await reasonOf(stuck())).toMatchObject(code('DEADLOCK'))
})

test('runTask uses no CPU while it waits for a call', async () => {
  const text = `const { runTask } = await import('wakepool')
    const pool = new ThreadPool({ module: work, threads: 1 })
    pool.runSync('later', [200])
    const before = process.cpuUsage()
    runTask(pool.task('later', [1000]))
    const { user, system } = process.cpuUsage(before)
    console.log(String(user + system < 140_000 || user + system))`
  expect(await script(text)).toEqual(printed('true\n'))
})

describe.each(ways)('%s', (_, call) => {
  test('drives a leaf, and a task that waits for a promise', async () => {
    const pool = makePool({ module })
    expect(await call(pool, 'leafTask')).toBe('leaf')
    expect(await call(pool, 'mixedTask')).toEqual(['promised', undefined])
  })

  test("shows a task's yield* chain, and then the caller", async () => {
    async function theCaller() {
      await call(makePool({ module }), 'failingTask')
    }
    expect((await reasonOf(theCaller())).stack).toMatch(/innerStep[^]*failingTask[^]*theCaller/)
  })
})

test('a suspended task frees its thread above concurrency 1', async () => {
  const pool = makePool({ concurrency: 2 })
  pool.run('sleepAsTask', [ARRIVED, COUNT]).catch(() => {})
  expect([await pool.run('add', [1, 2]), pool.read(ARRIVED)]).toEqual([3, 1])
})
