import { expect, test } from 'vitest'
import { code, makePool, reasonOf } from './helpers'

const [ARRIVED, NOTICED] = [0, 1]

test('a timeout cancels a broadcast on every thread', async () => {
  const pool = makePool({ threads: 2 })
  await pool.ready()
  const outcome = pool.broadcast('awaitAbort', [ARRIVED, NOTICED], { timeout: 10 })
  expect(await reasonOf(outcome)).toMatchObject(code('TIMEOUT'))
  await pool.close()
  expect(pool.read(NOTICED)).toBe(pool.read(ARRIVED))
})

test('an abort cancels a broadcast on every thread', async () => {
  const [pool, controller] = [makePool({ threads: 2 }), new AbortController()]
  const outcome = pool.broadcast('awaitAbort', [ARRIVED, NOTICED], { signal: controller.signal })
  await pool.reaches(ARRIVED, 2)
  controller.abort('enough')
  expect(await reasonOf(outcome)).toBe('enough')
  await pool.reaches(NOTICED, 2)
})

test('a broadcast whose signal has aborted runs nowhere', async () => {
  const pool = makePool({ threads: 2 })
  const outcome = pool.broadcast('bump', [ARRIVED], { signal: AbortSignal.abort('enough') })
  expect(await reasonOf(outcome)).toBe('enough')
  await pool.close()
  expect(pool.read(ARRIVED)).toBe(0)
})

test.each(['askMain', 'askMainSync'])('every thread of a broadcast can %s', async (target) => {
  let asked = 0
  const main = { next: () => ++asked }
  const results = await makePool({ threads: 2 }).broadcast(target, ['next'], { main })
  expect(results.sort()).toEqual([1, 2])
})

test.each([{ transfer: [] }, { key: 1 }, { priority: 'high' }, { timeuot: 1 }, { signal: 1 }])(
  'a broadcast refuses %j',
  async (options) => {
    const error = await reasonOf(makePool().broadcast('id', [], options))
    expect(error).toBeInstanceOf(TypeError)
    expect(error.message).toContain(Object.keys(options)[0])
  },
)
