import { setImmediate as turn } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import {
  ARRIVED,
  collect,
  COUNT,
  GATE,
  kinds,
  LIMIT,
  makePool,
  occupy,
  queuedWays,
} from './helpers'
import { range, staysPending, without } from './helpers'

describe.each(kinds)('%s', (_, make) => {
  test('starts the oldest call of the highest priority', async () => {
    const pool = make({ concurrency: 1 })
    const release = await occupy(pool)
    const priorities = ['low', 'normal', 'high', undefined, 'low', 'high', 'normal']
    const tickets = priorities.map((priority) => pool.run('ticket', [], { priority }))
    release()
    expect(await Promise.all(tickets)).toEqual([6, 3, 1, 4, 7, 2, 5])
  })

  test('starts a blocking call of high priority ahead of the queue', async () => {
    const pool = make({ concurrency: 1 })
    await pool.ready()
    for (const _ of range(2000)) pool.run('slowTicket').catch(() => {})
    const started = pool.read(COUNT)
    expect(pool.runSync('ticket', [], { ...LIMIT, priority: 'high' }) - started).toBeLessThan(1000)
  })

  test('does not interrupt a running call for one of high priority', async () => {
    const pool = make({ concurrency: 1 })
    const running = pool.run('suspend', [ARRIVED, GATE], { priority: 'low' })
    await pool.reaches(ARRIVED)
    const urgent = pool.run('ticket', [], { priority: 'high' })
    expect(await staysPending(urgent)).toBe(true)
    pool.open(GATE)
    expect(await Promise.all([running, urgent])).toEqual([expect.any(Number), 1])
  })
})

test.each(without(queuedWays, 'runSync'))('%s takes a priority', async (_, call) => {
  const pool = makePool()
  const release = await occupy(pool)
  const tickets = [
    call(pool, 'ticket', [], { priority: 'low' }),
    pool.run('ticket'),
    call(pool, 'ticket', [], { priority: 'high' }),
  ]
  await turn()
  release()
  expect(await Promise.all(tickets)).toEqual([3, 2, 1])
})

test('a call of high priority overtakes those that came while the thread was working', async () => {
  const pool = makePool()
  await pool.ready()
  const tickets = range(1000).map((n) => pool.run(n === 500 ? 'hold' : 'ticket', [ARRIVED, GATE]))
  await pool.reaches(ARRIVED)
  const urgent = pool.run('ticket', [], { priority: 'high' })
  pool.open(GATE)
  expect(await urgent).toBe(501)
  await Promise.all(tickets)
})

test('a map goes to the back of its priority each time that it is taken from', async () => {
  const pool = makePool()
  const release = await occupy(pool)
  const items = collect(pool.map('slowTicket', range(4)))
  await turn()
  const runs = [pool.run('ticket'), pool.run('ticket')]
  release()
  expect([await items, await Promise.all(runs)]).toEqual([
    [1, 4, 5, 6],
    [2, 3],
  ])
})

test('a cancelled call gives up its place in its priority', async () => {
  const [pool, controller] = [makePool(), new AbortController()]
  const release = await occupy(pool)
  const low = pool.run('ticket', [], { priority: 'low' })
  pool.run('ticket', [], { priority: 'high', signal: controller.signal }).catch(() => {})
  controller.abort()
  release()
  expect(await low).toBe(1)
})
