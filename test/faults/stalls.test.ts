// Calls do not wait for a thread that cannot serve them, nor behind a whole map.

import { describe, expect, test } from 'vitest'
import { actorWays, collect, command, compute, execute, makePool, printed } from './helpers'
import { queuedWays, range, windows } from './helpers'

const [ARRIVED, GATE, WHEN, FIRST, SECOND] = [0, 1, 2, 3, 4]

test.each(queuedWays)('%s starts a thread when a timer blocks the idle one', async (_, call) => {
  const pool = makePool({ threads: 4 })
  await pool.run('holdLater', [WHEN, ARRIVED, GATE])
  pool.open(WHEN)
  await pool.reaches(ARRIVED)
  expect(await call(pool, 'add', [1, 2])).toBe(3)
  pool.open(GATE)
})

// Windows has no `ulimit`, by which these make a thread's start fail.
test.skipIf(windows).each([
  ['calls', 'await Promise.all(items.map((n) => pool.run(slowly, [n])))'],
  ['items', 'await Array.fromAsync(pool.map(slowly, items))'],
])('%s run on the threads that could start, with one warning', async (_, results) => {
  const source = `let warnings = 0
    process.removeAllListeners('warning').on('warning', () => warnings++)
    const pool = new ThreadPool(16)
    const slowly = (n) => new Promise((resolve) => setTimeout(resolve, 20, n))
    const items = Array.from({ length: 200 }, (_, n) => n)
    const right = String(${results}) === String(items)
    await pool.close()
    console.log(right, warnings)`
  const limited = ['sh', '-c', 'ulimit -n 64 && exec "$0" "$@"', ...command(source)]
  expect(await execute(limited)).toEqual(printed('true 1\n'))
})

/** Reads a long map of slow items, until it has had time to read far ahead. */
async function startLongMap(pool) {
  const items = Array.from({ length: 20_000 }, () => [FIRST])
  collect(pool.map('slowItem', items)).catch(() => {})
  await pool.reaches(FIRST, 100)
}

describe.each([{}, { maxQueue: 100 }])('beside a long map, with %j', (options) => {
  test('run waits for about one item', async () => {
    const pool = makePool(options)
    await startLongMap(pool)
    const startedByThen = pool.run('read', [FIRST])
    const startedByNow = pool.read(FIRST)
    expect((await startedByThen) - startedByNow).toBeLessThanOrEqual(3)
  })

  // These submit later than they are called, so a busy machine lets more items by.
  test.each(actorWays.slice(1))('%s does not wait for the items read ahead', async (_, call) => {
    const pool = makePool(options)
    await startLongMap(pool)
    const startedByNow = pool.read(FIRST)
    expect((await call(pool, 'read', [FIRST])) - startedByNow).toBeLessThan(90)
  })

  test('a second map gets half of the thread', async () => {
    const pool = makePool(options)
    await startLongMap(pool)
    const startedByNow = pool.read(FIRST)
    const items = range(100).map(() => [SECOND, FIRST])
    const others = (await collect(pool.map('slowItem', items))).at(-1) - startedByNow
    expect(others).toBeGreaterThan(50)
    expect(others).toBeLessThan(300)
  })
})

test.each([
  ['a generator', (items) => items],
  [
    'an async generator that never waits',
    async function* (items) {
      yield* items
    },
  ],
])('the event loop turns while map reads slow items from %s', async (_, wrap) => {
  let [inThisTurn, most] = [0, 0]
  let turn = setImmediate(function again() {
    inThisTurn = 0
    turn = setImmediate(again)
  })
  function* items() {
    for (const n of range(300)) {
      compute(1)
      most = Math.max(most, ++inThisTurn)
      yield n
    }
  }
  const results = await collect(makePool().map('echo', wrap(items())))
  clearImmediate(turn)
  expect(results).toEqual(range(300))
  expect(most).toBeLessThanOrEqual(8)
})
