// A map batches small items, and the user cannot tell. Each case starts with enough tiny items.

import { describe, expect, test } from 'vitest'
import {
  ARRIVED,
  atRest,
  code,
  collect,
  COUNT,
  FREE,
  GATE,
  makePool,
  range,
  reasonOf,
} from './helpers'
import { until } from './helpers'

const TINY = 6000
/** Tiny items, with the odd ones in their midst. */
const around = (...odd) => [...range(TINY), ...odd, ...range(1000)]
const failures = (outcomes) => outcomes.flatMap(({ reason }, n) => (reason ? [[n, reason]] : []))

describe.each([1, 2])('on %i threads', (threads) => {
  test.each([
    ['throw', { name: 'SyntaxError' }],
    ['unsendable', { name: 'DataCloneError' }],
    ['exit', code('WORKER_DIED')],
  ])('an item that does %s fails alone, and each item runs once', async (action, reason) => {
    const [pool, items] = [makePool({ threads }), around(action)]
    const outcomes = await collect(pool.map('act', items, { settle: true }))
    expect(failures(outcomes)).toMatchObject([[TINY, reason]])
    expect(outcomes.map(({ value = action }) => value)).toEqual(items)
    expect(pool.read(COUNT)).toBe(items.length)
  })

  test.each(['awaitAbort', 'spin'])('an item that times out in %s fails alone', async (action) => {
    const [pool, items] = [makePool({ threads, grace: 200 }), around(action)]
    const outcomes = await collect(pool.map('act', items, { settle: true, timeout: 1000 }))
    expect(failures(outcomes)).toMatchObject([[TINY, code('TIMEOUT')]])
    expect(pool.read(COUNT)).toBe(items.length)
  })

  test('a failure comes after every result before it', async () => {
    const read = []
    const error = await reasonOf(collect(makePool({ threads }).map('act', around('throw')), read))
    expect([error.name, read]).toEqual(['SyntaxError', range(TINY)])
  })

  test('the results before a slow item do not wait for it', async () => {
    const [pool, read] = [makePool({ threads }), []]
    const reading = collect(pool.map('act', around('hold')), read)
    await until(() => read.length === TINY)
    pool.open(GATE)
    expect(await reading).toHaveLength(TINY + 1001)
  })
})

test('an item that cannot be sent fails alone', async () => {
  const outcomes = await collect(makePool().map('act', around(Symbol()), { settle: true }))
  expect(failures(outcomes)).toMatchObject([[TINY, { name: 'DataCloneError' }]])
})

test("each item's timeout starts with that item", async () => {
  const items = around(...Array(600).fill('slow'))
  const outcomes = await collect(makePool().map('act', items, { settle: true, timeout: 1000 }))
  expect(failures(outcomes)).toEqual([])
})

test.each([true, false])(
  'no item is stranded behind a slow one, with ordered: %s',
  async (ordered) => {
    const items = around({ others: TINY + 1000 })
    const results = await collect(makePool({ threads: 2 }).map('waitForOthers', items, { ordered }))
    expect(results).toHaveLength(items.length)
  },
)

test('an item does not wait for a slow source to give the next', async () => {
  let seen = Promise.withResolvers()
  async function* items() {
    yield* range(TINY)
    for (const n of range(20)) {
      yield { n }
      await seen.promise
      seen = Promise.withResolvers()
    }
  }
  const late = []
  for await (const { n } of makePool().map('act', items())) {
    if (n !== undefined) seen.resolve(late.push(n))
  }
  expect(late).toEqual(range(20))
})

describe('when tiny items turn slow', () => {
  async function startSlowItems(pool, options?) {
    collect(pool.map('act', around(...Array(3000).fill('slow')), options)).catch(() => {})
    await pool.reaches(ARRIVED)
  }

  test('a run waits for about one of them', async () => {
    const pool = makePool()
    await startSlowItems(pool)
    const startedByThen = pool.run('read', [ARRIVED])
    const startedByNow = pool.read(ARRIVED)
    expect((await startedByThen) - startedByNow).toBeLessThanOrEqual(3)
  })

  test('an abort starts no more of them', async () => {
    const [pool, controller] = [makePool(), new AbortController()]
    await startSlowItems(pool, { signal: controller.signal })
    controller.abort()
    const started = pool.read(ARRIVED)
    expect((await atRest(() => pool.read(ARRIVED))) - started).toBeLessThanOrEqual(1)
  })
})

test('a break cancels the item that is running, and starts no more', async () => {
  const pool = makePool()
  const results = pool.map('act', around('awaitAbort'))
  for (const _ of range(TINY)) await results.next()
  await pool.reaches(ARRIVED)
  await results.return()
  await pool.close()
  expect([pool.read(FREE), pool.read(COUNT)]).toEqual([1, TINY + 1])
})

describe('each item is a message of its own', () => {
  test('as it was when it was read', async () => {
    function* items(reused = {}) {
      for (const n of range(TINY)) yield Object.assign(reused, { n })
    }
    const results = await collect(makePool().map('act', items()))
    expect(results.map(({ n }) => n)).toEqual(range(TINY))
  })

  test('that shares no object with another', async () => {
    const visits = await collect(makePool().map('visit', Array(TINY).fill({ visits: 0 })))
    expect(new Set(visits)).toEqual(new Set([1]))
  })

  test('and so is each result', async () => {
    const results = await collect(makePool().map('reuseResult', range(TINY)))
    expect(results.map(({ n }) => n)).toEqual(range(TINY))
  })

  test('with its own transfers, shared memory and host objects', async () => {
    const [pool, shared] = [makePool(), new Int32Array(new SharedArrayBuffer(4))]
    const items = around(shared, new Blob(['abc'])).map((item) => ['echo', item])
    items[TINY + 2] = ['moveBytes', 8]
    const [memory, blob, moved] = (await collect(pool.map('apply', items))).slice(TINY)
    memory[0] = 7
    expect([shared[0], blob.size, moved.bytes.length]).toEqual([7, 3, 8])
    expect(await pool.run(() => globalThis.moved.length)).toBe(0)
  })
})

test('each item has its own currentCall', async () => {
  expect(new Set(await collect(makePool().map('hasOwnSignal', range(TINY))))).toEqual(
    new Set([true]),
  )
})

test.each([1, 4])('async items keep to a concurrency of %i, and use it', async (concurrency) => {
  const inFlight = await collect(makePool({ concurrency }).map('countInFlight', range(TINY)))
  expect(Math.max(...inFlight)).toBe(concurrency)
})
