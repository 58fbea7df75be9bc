import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { ARRIVED, collect, GATE, kinds, makePool, occupy, range } from './helpers'

const NOTHING = { p50: 0, p90: 0, p99: 0, max: 0 }

function expectBetween(value, least, most) {
  expect(value).toBeGreaterThanOrEqual(0.95 * least)
  expect(value).toBeLessThanOrEqual(1.05 * most)
}

describe.each(kinds)('the stats of %s', (_, make) => {
  test('start at zero', () => {
    const zeros = { completed: 0, recycled: 0, utilization: 0, wait: NOTHING, run: NOTHING }
    expect(make().stats()).toMatchObject(zeros)
  })

  // A call's run is no shorter than its target measures, and no longer than its caller does.
  test('give percentiles of run times within 5%', async () => {
    const pool = make()
    await pool.ready()
    const [inside, outside] = [[], []]
    for (const n of range(100)) {
      const began = performance.now()
      inside.push(await pool.run('measure', [n < 70 ? 0.5 : n < 95 ? 3 : n < 99 ? 12 : 40]))
      outside.push(performance.now() - began)
    }
    for (const times of [inside, outside]) times.sort((a, b) => a - b)
    const { run } = pool.stats()
    for (const [name, rank] of Object.entries({ p50: 50, p90: 90, p99: 99, max: 100 })) {
      expectBetween(run[name], inside[rank - 1], outside[Math.min(rank, 99)])
    }
  })

  test('give the longest wait within 5%', async () => {
    const pool = make({ concurrency: 1 })
    const release = await occupy(pool)
    pool.stats({ reset: true })
    const before = performance.now()
    const waiting = pool.run('id')
    const queued = performance.now()
    await delay(100)
    const least = performance.now() - queued
    await Promise.all([release(), waiting])
    const most = performance.now() - before
    // The first call's wait may be recorded only now, and includes its thread's start.
    const { wait, waitMs } = pool.stats()
    expectBetween(wait.max, least, Math.max(most, waitMs - least))
  })

  test('start afresh after a reset, but for the totals', async () => {
    const pool = make()
    await pool.run('measure', [20])
    expect(pool.stats().run.max).toBeGreaterThan(18)
    const before = pool.stats({ reset: true })
    expect(before.run.max).toBeGreaterThan(18)
    expect(before.utilization).toBeGreaterThan(0)
    await delay(20)
    const { completed, runMs, waitMs } = before
    const after = { completed, runMs, waitMs, wait: NOTHING, run: NOTHING }
    expect(pool.stats()).toMatchObject({ ...after, utilization: expect.closeTo(0, 1) })
  })
})

test.each([
  [1, 1, 1],
  [1, 3, 1],
  [4, 1, 0.25],
  [2, 2, 1],
])('with %i threads and %i calls, utilization is %f', async (threads, calls, share) => {
  const pool = makePool({ threads, concurrency: 4 })
  const running = range(calls).map((n) =>
    pool.run('suspend', [ARRIVED, GATE], { key: n % threads }),
  )
  await pool.reaches(ARRIVED, calls)
  pool.stats({ reset: true })
  await delay(50)
  expect(pool.stats().utilization).toBeCloseTo(share, 1)
  pool.open(GATE)
  await Promise.all(running)
})

test("each of a map's items counts as a call", async () => {
  const pool = makePool()
  await collect(pool.map('measure', [...Array(5000).fill(0), 30]))
  const { completed, run } = pool.stats()
  expect(completed).toBe(5001)
  expect(run.p50).toBeLessThan(1)
  expect(run.max).toBeGreaterThan(28)
})
