// A cancelled call that will not end costs its neighbours as little as it can.

import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { code, kinds, makeActor, makePool, reasonOf, staysPending } from './helpers'

const [ARRIVED, GATE, STUCK] = [0, 1, 2]

/** Starts a call, and gives the function that aborts it. */
async function startStubborn(pool, target) {
  const controller = new AbortController()
  reasonOf(pool.run(target, [STUCK], { signal: controller.signal }))
  await pool.reaches(STUCK)
  return () => controller.abort()
}

describe.each(kinds)('in %s', (_, make) => {
  test.each(['hold', 'holdAfterAwait'])(
    'a call that computes in %s outlives the grace of its neighbour',
    async (target) => {
      const pool = make({ concurrency: 2, grace: 300 })
      const abort = await startStubborn(pool, 'waitForever')
      const computing = pool.run(target, [ARRIVED, GATE])
      await pool.reaches(ARRIVED)
      abort()
      expect(await staysPending(computing, 1200)).toBe(true)
      pool.open(GATE)
      expect(await computing).toBeTypeOf('number')
    },
  )
})

/** Leaves a live call on a thread that a cancelled one has stuck. */
async function strand(pool) {
  const live = reasonOf(pool.run('suspend', [ARRIVED, GATE]))
  await pool.reaches(ARRIVED)
  const abort = await startStubborn(pool, 'spinForever')
  const abortedAt = performance.now()
  abort()
  return { live, abortedAt }
}

test('another thread takes the place of a stuck one before that is stopped', async () => {
  const pool = makePool({ concurrency: 2, grace: 400 })
  const { live } = await strand(pool)
  expect(await pool.run('add', [1, 2])).toBe(3)
  expect(await staysPending(live)).toBe(true)
})

test.each([
  [0, 1000],
  [50, 1500],
])('with a grace of %i, a stuck thread with a live call gets %i ms', async (grace, least) => {
  const { live, abortedAt } = await strand(makePool({ concurrency: 2, grace }))
  expect(await live).toMatchObject(code('WORKER_DIED'))
  expect(performance.now() - abortedAt).toBeGreaterThan(least - 50)
})

test("an actor's stuck thread is not replaced", async () => {
  const actor = makeActor({ grace: 10 })
  const { live } = await strand(actor)
  await delay(100)
  expect(await reasonOf(actor.run('id'))).toMatchObject(code('WORKER_DIED'))
  expect(await live).toMatchObject(code('WORKER_DIED'))
})
