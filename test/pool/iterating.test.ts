// map and stream, together with the pool's other features and with Node's streams.

import { Readable } from 'node:stream'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { code, collect, makePool, reasonOf, tempFile, until } from './helpers'

const module = new URL('../fixtures/habits.mjs', import.meta.url)
const [PRODUCED, CLEANED_UP, ARRIVED, GATE] = [0, 1, 2, 3]
const range = (length) => Array.from({ length }, (_, n) => n)

function* endless() {
  for (;;) yield 1
}

describe.each([
  ['map', (pool, length) => pool.map('echo', range(length))],
  ['stream', (pool, length) => pool.stream('count', [length])],
])('a %s', (_, open) => {
  test.each([Infinity, 1])('feeds a map on its one thread, at maxQueue %d', async (maxQueue) => {
    const pool = makePool({ maxQueue })
    expect(await collect(pool.map('echo', open(pool, 3000)))).toEqual(range(3000))
  })

  test('completes with a runSync in the loop', async () => {
    const pool = makePool()
    const echoed = []
    for await (const n of open(pool, 5000)) echoed.push(pool.runSync('echo', [n]))
    expect(echoed).toEqual(range(5000))
  })

  test('can be read through a Readable, and left', async () => {
    const pool = makePool()
    expect(await Readable.from(open(pool, 5000)).take(3).toArray()).toEqual([0, 1, 2])
    await until(() => pool.stats().running + pool.stats().queued === 0)
    expect(await pool.run('add', [1, 2])).toBe(3)
  })

  test('can be left before it is read', async () => {
    const pool = makePool()
    const values = open(pool, 5000)
    await values.return()
    expect(await collect(values)).toEqual([])
    await pool.close()
  })

  test('reports a module that does not load', async () => {
    const pool = makePool({ module: './missing.mjs' })
    expect(await reasonOf(collect(open(pool, 5000)))).toMatchObject(code('LOAD'))
  })
})

test.each([
  ['map', (pool) => pool.map('echo', endless())],
  ['stream', (pool) => pool.stream('count', [Infinity])],
])("the owner's timers fire during an endless %s", async (_, open) => {
  let ticks = 0
  const timer = setInterval(() => ticks++, 1)
  for await (const _ of open(makePool())) if (ticks >= 100) break
  clearInterval(timer)
  expect(ticks).toBeGreaterThanOrEqual(100)
})

test.each([
  ['map', (pool) => pool.map('failInWorker', ['failed']), /failInWorker[^]*theReader/],
  ['stream', (pool) => pool.stream('failAfterOne'), /failAfterOne[^]*theReader/],
  ['broadcast', (pool) => [pool.broadcast('failInWorker')], /failInWorker/],
])("the stack of a %s's failure starts in the worker", async (_, open, frames) => {
  async function theReader() {
    for await (const _ of open(makePool({ module })));
  }
  expect((await reasonOf(theReader())).stack).toMatch(frames)
})

describe('map', () => {
  test('with settle goes on past a death', async () => {
    const outcomes = makePool().map((n) => n || process.exit(3), [1, 0, 2], { settle: true })
    expect(await collect(outcomes)).toMatchObject([
      { value: 1 },
      { item: 0, reason: code('WORKER_DIED') },
      { value: 2 },
    ])
  })

  test('with settle does not load a broken module for each item', async () => {
    const source = `Atomics.add(require('node:worker_threads').workerData.cells, 0, 1); throw 1`
    const pool = makePool({ module: tempFile('broken.cjs', source) })
    expect(await collect(pool.map('a', range(1000), { settle: true }))).toHaveLength(1000)
    expect(pool.read(0)).toBeLessThan(10)
  })

  test('destroys a Readable that it leaves', async () => {
    const items = Readable.from(endless())
    for await (const _ of makePool().map('echo', items)) break
    await until(() => items.destroyed)
    expect(items.readableEnded).toBe(false)
  })

  test('cancels the calls that are running when one fails', async () => {
    const pool = makePool({ threads: 2, grace: 0 })
    const failOrHold = ([fails, cells]) => {
      if (fails) throw (Atomics.wait(cells, 0, 0), new Error('failed'))
      Atomics.store(cells, 0, 1)
      Atomics.notify(cells, 0)
      return new Promise(() => {})
    }
    const items = [true, false].map((fails) => [fails, pool.cells])
    await expect(collect(pool.map(failOrHold, items, { ordered: false }))).rejects.toThrow('failed')
    await pool.close()
    expect(pool.stats()).toMatchObject({ completed: 0, failed: 1, cancelled: 1 })
  })

  test('cancels the calls that are running when it is left', async () => {
    const pool = makePool({ threads: 2, grace: 0 })
    for await (const _ of pool.map('holdIf', ['quick', [ARRIVED, GATE]])) {
      await pool.reaches(ARRIVED)
      break
    }
    await pool.close()
    expect(pool.stats()).toMatchObject({ completed: 1, cancelled: 1 })
  })
})

describe('a paused stream', () => {
  async function pause(options = {}, target = 'count', args = [3000, PRODUCED, CLEANED_UP]) {
    const pool = makePool({ module, ...options })
    const values = pool.stream(target, args)
    await pool.run('id')
    return [pool, values]
  }

  test('keeps its thread past idleTimeout', async () => {
    const [, values] = await pause({ idleTimeout: 1 })
    await delay(80)
    expect(await collect(values)).toEqual(range(3000))
  })

  test('fails if its thread dies under another call', async () => {
    const [pool, values] = await pause()
    await reasonOf(pool.run('exit', [3]))
    expect(await reasonOf(collect(values))).toMatchObject({ ...code('WORKER_DIED'), exitCode: 3 })
  })

  test('goes on beside a call that is suspended on its thread', async () => {
    const [pool, values] = await pause()
    const other = pool.run('suspend', [ARRIVED, GATE])
    await pool.reaches(ARRIVED)
    expect(await collect(values)).toEqual(range(3000))
    pool.open(GATE)
    await other
  })

  test('holds up no broadcast', async () => {
    const [pool] = await pause()
    expect(await pool.broadcast('add', [1, 2])).toEqual([3])
  })

  test('takes no room in the queue', async () => {
    const [pool, values] = await pause({ maxQueue: 1 })
    expect(await Promise.all([pool.run('echo', [1]), pool.run('echo', [2])])).toEqual([1, 2])
    expect(await collect(values)).toHaveLength(3000)
  })

  test('has run an async finally by the time that it is left', async () => {
    const [pool, values] = await pause({}, 'cleanUpSlowly', [CLEANED_UP])
    await values.return()
    await pool.run('id')
    expect(pool.read(CLEANED_UP)).toBe(1)
  })

  test('is ended by a forced close', async () => {
    const [pool, values] = await pause()
    await pool.close({ force: true })
    expect(await reasonOf(collect(values))).toMatchObject(code('CLOSED'))
  })
})

test('a stream takes main and transfer', async () => {
  const store = new ArrayBuffer(8)
  const options = { main: { one: () => 1, two: async () => 2 }, transfer: [store] }
  const values = makePool({ module }).stream('askEach', [['one', 'two']], options)
  expect([await collect(values), store.byteLength]).toEqual([[1, 2], 0])
})

test('a stream is refused by a full queue', async () => {
  const pool = makePool({ maxQueue: 0 })
  pool.run('hold', [ARRIVED, GATE]).catch(() => {})
  expect(await reasonOf(collect(pool.stream('count', [1])))).toMatchObject(code('QUEUE_FULL'))
})

test('close lets a short stream finish', async () => {
  const pool = makePool()
  const values = pool.stream('countAsync', [100])
  await pool.close()
  expect(await collect(values)).toEqual(range(100))
})

test("a stream's values are as they were when yielded", async () => {
  function* reusing() {
    for (const row = { bytes: Buffer.alloc(1) }; row.bytes[0] < 3; row.bytes[0]++) yield row
  }
  const rows = await collect(makePool().stream(reusing))
  expect(rows.map(({ bytes }) => bytes[0])).toEqual([0, 1, 2])
})

test('stats counts a stream as one call, and each item of a map', async () => {
  const pool = makePool({ module })
  await collect(pool.stream('count', [3000]))
  await reasonOf(collect(pool.stream('failAfterOne')))
  await collect(pool.map('echo', range(10)))
  expect(pool.stats()).toMatchObject({ completed: 11, failed: 1, cancelled: 0, refused: 0 })
})
