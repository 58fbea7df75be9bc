import { writeFileSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { ARRIVED, atRest, collect, everyWay, FREE, GATE, LOADED, makePool, occupy } from './helpers'
import { range, staysPending, tempFile, threadEvents, TORN_DOWN } from './helpers'

/** How many calls each thread ran. */
const shares = (threads) => [...Map.groupBy(threads, (id) => id).values()].map((ids) => ids.length)

describe('recycle: { calls }', () => {
  test.each([1, 8])('ends a thread after that many, with concurrency %i', async (concurrency) => {
    const pool = makePool({ concurrency, recycle: { calls: 3 } })
    expect(shares(await Promise.all(range(8).map(() => pool.run('id'))))).toEqual([3, 3, 2])
    expect(pool.stats()).toMatchObject({ recycled: 2, restarts: 0, completed: 8, failed: 0 })
  })

  test.each(everyWay)('of 1 gives each %s a fresh thread', async (_, call) => {
    const pool = makePool({ recycle: { calls: 1 } })
    expect(await call(pool, 'id')).not.toBe(await call(pool, 'id'))
  })

  test("counts each of a map's items", async () => {
    const pool = makePool({ recycle: { calls: 1000 } })
    expect(shares(await collect(pool.map('id', range(2500))))).toEqual([1000, 1000, 500])
  })

  test('lets a thread finish its calls, and starts its successor when it has ended', async () => {
    const pool = makePool({ concurrency: 4, recycle: { calls: 2 }, teardown: 'tearDownAtGate' })
    const last = range(2).map(() => pool.run('suspend', [ARRIVED, GATE]))
    const next = pool.run('read', [TORN_DOWN])
    await pool.reaches(ARRIVED, 2)
    expect([await staysPending(next), pool.read(FREE)]).toEqual([true, 0])
    pool.open(GATE)
    await Promise.all([...last, pool.reaches(FREE)])
    expect(await atRest(() => pool.read(LOADED))).toBe(1)
    pool.open(FREE + 1)
    expect(await next).toBe(1)
  })

  test("hands a thread's keys to its successor, in order", async () => {
    const pool = makePool({ threads: 2, recycle: { calls: 3 } })
    const other = await pool.run('id', [], { key: 1 })
    const results = await Promise.all(range(7).map(() => pool.run('ticketAndId', [], { key: 0 })))
    expect(results.map(([ticket]) => ticket - 1)).toEqual(range(7))
    expect(shares([...results.map(([, thread]) => thread), other])).toEqual([3, 3, 1, 1])
  })

  test("hands a thread's broadcasts and set-ups to its successor", async () => {
    const pool = makePool({ threads: 2, recycle: { calls: 1 } })
    await pool.setup('note', ['ready'])
    const release = await occupy(pool)
    const broadcasts = [pool.broadcast('id'), pool.broadcast('getNotes')]
    const retired = await release()
    const [threads, notes] = await Promise.all(broadcasts)
    expect(shares([...threads, retired])).toEqual([1, 1, 1])
    expect(notes).toEqual([['ready'], ['ready']])
  })

  test('cuts no stream that is read late', async () => {
    const pool = makePool({ recycle: { calls: 1 } })
    const values = pool.stream('count', [5000, ARRIVED])
    await pool.reaches(ARRIVED)
    await atRest(() => pool.read(ARRIVED))
    expect(await collect(values)).toEqual(range(5000))
  })

  test('cuts no web stream that a call handed back', async () => {
    const values = await makePool({ recycle: { calls: 1 } }).run('moveSlowStream', [30])
    expect(await collect(values)).toEqual(range(30))
  })

  test('runs every accepted call before a close', async () => {
    const pool = makePool({ recycle: { calls: 1 }, teardown: 'tearDown' })
    const threads = Promise.all(range(3).map(() => pool.run('id')))
    await pool.close()
    expect(shares(await threads)).toEqual([1, 1, 1])
    expect(pool.read(TORN_DOWN)).toBeGreaterThanOrEqual(3)
  })
})

test.each(['keepHeap', 'keepBytes'])(
  'recycle: { heapMb } ends a thread after %s',
  async (target) => {
    const pool = makePool({ recycle: { heapMb: 64 } })
    const first = await pool.run('id')
    // The size is read at most every 10 ms.
    await delay(20)
    expect(await pool.run(target, [1])).toBe(first)
    await delay(20)
    expect(await pool.run(target, [80])).toBe(first)
    expect(await pool.run('id')).not.toBe(first)
    expect(pool.stats()).toMatchObject({ recycled: 1, restarts: 0, failed: 0 })
  },
)

describe('pool.recycle', () => {
  test.each([
    ['work.mjs', (n) => `export const version = () => ${n}`],
    ['work.cjs', (n) => `exports.version = () => ${n}`],
  ])('shows %s as it is now to every later call', async (name, source) => {
    const module = tempFile(name, source(1))
    const pool = makePool({ module, threads: 2 })
    expect(await pool.broadcast('version')).toEqual([1, 1])
    writeFileSync(module, source(2))
    const recycling = pool.recycle()
    expect(await Promise.all(range(20).map(() => pool.run('version')))).toEqual(Array(20).fill(2))
    await recycling
    expect(pool.stats()).toMatchObject({ recycled: 2, restarts: 0 })
  })

  test('resolves when the old threads have finished their calls and ended', async () => {
    const pool = makePool({ threads: 2, teardown: 'tearDown' })
    const old = await pool.broadcast('id')
    const release = await occupy(pool)
    const recycling = pool.recycle()
    expect(old).not.toContain(await pool.run('id'))
    expect(await staysPending(recycling)).toBe(true)
    expect(old).toContain(await release())
    await recycling
    expect(pool.read(TORN_DOWN)).toBe(2)
  })

  test('stops a thread that is still loading, and loses no call', async () => {
    const module = tempFile(
      'work.mjs',
      `process.getBuiltinModule('node:worker_threads').workerData.cells[${ARRIVED}] = 1; for (;;);`,
    )
    const pool = makePool({ module })
    const waiting = pool.run('version')
    await pool.reaches(ARRIVED)
    writeFileSync(module, 'export const version = () => 2')
    await pool.recycle()
    expect(await waiting).toBe(2)
  })

  test('lets a module that did not load be tried again at once', async () => {
    const module = tempFile('work.mjs', 'export const = 1')
    const pool = makePool({ module })
    await pool.run('version').catch(() => {})
    writeFileSync(module, 'export const version = () => 2')
    await pool.recycle()
    expect(await pool.run('version')).toBe(2)
  })

  test('starts no thread in an unused pool', async () => {
    const pool = makePool()
    const events = threadEvents(pool)
    await pool.recycle()
    expect([events, pool.stats().threads]).toEqual([[], 0])
  })

  test('settles when it is called twice, and at a close', async () => {
    const pool = makePool()
    const release = await occupy(pool)
    const waiting = pool.run('add', [1, 2])
    await Promise.all([pool.recycle(), pool.recycle(), pool.close(), release()])
    expect(await waiting).toBe(3)
  })
})
