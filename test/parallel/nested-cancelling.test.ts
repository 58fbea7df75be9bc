// Nested calls do not outlive their parent.

import { describe, expect, test } from 'vitest'
import { ARRIVED, atRest, code, COUNT, FREE, makePool, reasonOf } from './helpers'
import { staysPending, until } from './helpers'

const NOTICED = FREE + 2

/** Starts a call, and once `cell` has reached `count`, gives the function that aborts it. */
async function startAbortable(pool, target, args, cell = ARRIVED, count = 1) {
  const controller = new AbortController()
  const call = pool.run(target, args, { signal: controller.signal })
  await Promise.race([call, pool.reaches(cell, count)])
  return async () => {
    controller.abort('enough')
    expect(await reasonOf(call)).toBe('enough')
  }
}

test('a call that ends cancels its nested calls, which reject with CANCELLED', async () => {
  const pool = makePool()
  await pool.run('endEarly', [true, NOTICED])
  await pool.reaches(NOTICED)
  const outcomes = await pool.run(() => globalThis.outcomes)
  expect(outcomes).toMatchObject(Array(2).fill({ reason: code('CANCELLED') }))
  expect(pool.read(COUNT)).toBe(0)
})

test('a cancelled nested call is not an unhandled rejection', async () => {
  const pool = makePool()
  const thread = await pool.run('id')
  await pool.run('endEarly', [false, NOTICED])
  await pool.run('later', [20])
  expect([await pool.run('id'), pool.read(NOTICED)]).toEqual([thread, 1])
})

describe.each([1, 2])('with %i threads', (threads) => {
  test('an abort reaches the deepest nested call', async () => {
    const pool = makePool({ threads })
    const abort = await startAbortable(pool, 'awaitAbortBelow', [50, ARRIVED, NOTICED])
    await abort()
    await pool.reaches(NOTICED)
    await pool.close()
    expect(pool.stats()).toMatchObject({ restarts: 0, running: 0 })
  })

  test('a cancelled recursion of millions of calls stops, and leaves nothing', async () => {
    const pool = makePool({ threads, grace: Infinity })
    const abort = await startAbortable(pool, 'tree', [24], COUNT, 20_000)
    await abort()
    const started = pool.read(COUNT)
    expect((await atRest(() => pool.read(COUNT))) - started).toBeLessThan(10_000)
    expect(await pool.broadcast('add', [1, 2])).toEqual(Array(threads).fill(3))
    expect(pool.stats()).toMatchObject({ restarts: 0, running: 0, queued: 0 })
  })
})

test.each(['run', 'runSync'])(
  "a nested %s that computes on its caller's thread sees a timeout",
  async (way) => {
    const pool = makePool({ grace: Infinity })
    const call = pool.run('nested', [way, 'spinUntilCancelled', [ARRIVED, NOTICED]], {
      timeout: 500,
    })
    expect(await reasonOf(call)).toMatchObject(code('TIMEOUT'))
    expect([await pool.run('add', [1, 2]), pool.read(NOTICED)]).toEqual([3, pool.read(ARRIVED)])
  },
)

test("a nested call's own timeout does not cancel its parent", async () => {
  const outcome = await makePool().run('outliveTimeout', [NOTICED])
  expect(outcome).toEqual([code('TIMEOUT').code, false])
})

// Beside a live call the thread would get thirty times its grace.
test("a stuck nested call's cancelled parent does not put off the stop of its thread", async () => {
  const pool = makePool({ grace: 500 })
  const abort = await startAbortable(pool, 'nested', ['run', 'spinForever', [ARRIVED]])
  await abort()
  expect(
    await staysPending(
      until(() => pool.stats().restarts === 1),
      10_000,
    ),
  ).toBe(false)
  expect(await pool.run('add', [1, 2])).toBe(3)
})

test('the death of the thread that runs a nested call fails that call', async () => {
  const pool = makePool({ threads: 2 })
  const parent = reasonOf(pool.run('onOtherThread', ['exit', [3]]))
  await Promise.race([parent, until(() => pool.stats().restarts === 1)])
  pool.open(FREE + 1)
  expect(await parent).toMatchObject({ ...code('WORKER_DIED'), exitCode: 3 })
  expect(pool.stats().restarts).toBe(1)
})

test("the end of a parent's thread cancels its nested calls on other threads", async () => {
  const pool = makePool({ threads: 2, concurrency: 2 })
  const args = ['awaitAbort', [ARRIVED, NOTICED]]
  const parent = reasonOf(pool.run('onOtherThread', args, { key: 0 }))
  await Promise.race([parent, pool.reaches(ARRIVED)])
  const exiting = reasonOf(pool.run('exit', [1], { key: 0 }))
  pool.open(FREE + 1)
  expect([await parent, await exiting]).toMatchObject(Array(2).fill(code('WORKER_DIED')))
  await pool.reaches(NOTICED)
})

test('a forced close ends the ranges of a nested split', async () => {
  const pool = makePool({ threads: 2 })
  const parent = reasonOf(pool.run('nestedSplit', ['splitSync', 'meet', 2, [3], { pieces: 2 }]))
  await Promise.race([parent, pool.reaches(ARRIVED, 2)])
  await pool.close({ force: true })
  expect(await parent).toMatchObject(code('CLOSED'))
})
