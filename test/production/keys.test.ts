import { describe, expect, test } from 'vitest'
import {
  BROKEN,
  code,
  makePool,
  occupy,
  queuedWays,
  range,
  reasonOf,
  staysPending,
} from './helpers'
import { without } from './helpers'

const threadsOf = (pool, keys) => Promise.all(keys.map((key) => pool.run('id', [], { key })))

test.each(['user', '', 2, 1e9, -1, 0.5])(
  'calls with the key %j share a thread, in order',
  async (key) => {
    const pool = makePool({ threads: 3 })
    const results = await Promise.all(range(200).map(() => pool.run('ticketAndId', [], { key })))
    expect(results).toEqual(range(200).map((n) => [n + 1, results[0][1]]))
    expect(pool.stats().threads).toBe(1)
  },
)

test.each(without(queuedWays, 'map'))('%s takes a key', async (_, call) => {
  const pool = makePool({ threads: 3 })
  const threads = await threadsOf(pool, range(3))
  for (const key of [2, 0, 1]) expect(await call(pool, 'id', [], { key })).toBe(threads[key])
})

test('each integer below threads names a thread of its own', async () => {
  expect(new Set(await threadsOf(makePool({ threads: 4 }), range(4))).size).toBe(4)
})

test.each([
  ['strings', 100_000, (n) => `user ${n}`],
  ['multiples of threads', 4000, (n) => 4 * (n + 1)],
  ['fractions', 4000, (n) => (n + 1) / 4096],
  ['negative numbers', 4000, (n) => -n - 1],
])('%s are spread evenly', async (_, total, keyOf) => {
  const threads = await threadsOf(makePool({ threads: 4 }), range(total).map(keyOf))
  const shares = [...Map.groupBy(threads, (id) => id).values()].map(({ length }) => length / total)
  expect(shares).toEqual(Array(4).fill(expect.closeTo(0.25, 1)))
})

test('a keyed call waits for its thread, and holds up no other call', async () => {
  const pool = makePool({ threads: 2 })
  const release = await occupy(pool, { key: 0 })
  const waiting = pool.run('id', [], { key: 0, priority: 'high' })
  const other = await pool.run('id')
  expect(await pool.run('id', [], { key: 1 })).toBe(other)
  expect(await staysPending(waiting)).toBe(true)
  const held = await release()
  expect([await waiting, held === other]).toEqual([held, false])
})

test('a thread takes keyed and other calls by priority, and then by age', async () => {
  const pool = makePool()
  const release = await occupy(pool)
  const tickets = [
    { key: 'a', priority: 'low' },
    {},
    { key: 'a' },
    {},
    { key: 'a', priority: 'high' },
    { key: 'b' },
  ].map((options) => pool.run('ticket', [], options))
  release()
  expect(await Promise.all(tickets)).toEqual([6, 2, 3, 4, 1, 5])
})

test("a key's waiting calls run on the thread that replaces a dead one", async () => {
  const pool = makePool({ threads: 2 })
  const before = await threadsOf(pool, [0, 1])
  const died = reasonOf(pool.run('exit', [1], { key: 0 }))
  const [first, second, other] = await threadsOf(pool, [0, 0, 1])
  expect(await died).toMatchObject(code('WORKER_DIED'))
  expect([second, other]).toEqual([first, before[1]])
  expect(before).not.toContain(first)
})

test('a keyed call fails if its own thread cannot load, and no other call does', async () => {
  const pool = makePool({ threads: 2 })
  const loaded = await pool.run('id', [], { key: 0 })
  pool.open(BROKEN)
  const error = await reasonOf(pool.run('id', [], { key: 1 }))
  expect(error).toMatchObject({ ...code('LOAD'), cause: { message: 'broken' } })
  expect(await threadsOf(pool, [0, undefined])).toEqual([loaded, loaded])
})

describe('with maxQueue', () => {
  test('keyed calls fill the queue', async () => {
    const pool = makePool({ maxQueue: 2 })
    const release = await occupy(pool)
    const waiting = threadsOf(pool, ['a', 'b'])
    for (const key of ['a', undefined]) {
      expect(await reasonOf(pool.run('id', [], { key }))).toMatchObject(code('QUEUE_FULL'))
    }
    await Promise.all([release(), waiting])
  })

  test.each([
    ['is idle', (pool) => pool.ready()],
    ['has not started', () => {}],
  ])('a full queue accepts a call for a thread that %s', async (_, prepare) => {
    const pool = makePool({ threads: 3, maxQueue: 2 })
    await prepare(pool)
    const release = await occupy(pool, { key: 0 })
    const waiting = Promise.allSettled(range(10).map(() => pool.run('id', [], { key: 0 })))
    const others = await threadsOf(pool, [1, undefined])
    expect(others).not.toContain(await release())
    expect((await waiting).at(-1).reason).toMatchObject(code('QUEUE_FULL'))
  })
})
