// What a cancelled call is told, and what becomes of its thread.

import { rmSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { blockedOn, code, collect, makePool, reasonOf, tempFile } from './helpers'
import { timeOutStarted, until, ways } from './helpers'

const module = new URL('../fixtures/habits.mjs', import.meta.url)
const [ARRIVED, GATE, NOTICED, COUNT] = [0, 1, 2, 3]

async function abortRunning(pool, target, args, reason?) {
  const controller = new AbortController()
  const outcome = reasonOf(pool.run(target, args, { signal: controller.signal }))
  await pool.reaches(ARRIVED)
  controller.abort(reason)
  expect(await outcome).toBe(controller.signal.reason)
}

test.each([
  ['the default', undefined, { name: 'AbortError' }],
  ['plain data', { why: 'user' }, { why: 'user' }],
  ['a frozen error', Object.freeze(new RangeError('no')), { name: 'RangeError' }],
  ['a function', () => {}, expect.any(Error)],
  ['a Blob', new Blob([]), expect.anything()],
])('a call learns of an abort whose reason is %s', async (_, reason, seen) => {
  const pool = makePool({ module, grace: Infinity })
  await abortRunning(pool, 'keepReason', [ARRIVED, NOTICED], reason)
  expect({ seen: await pool.run(() => globalThis.lastReason) }).toMatchObject({ seen })
})

describe.each(ways)('%s', (_, call) => {
  test('shows its timeout to the call', async () => {
    const pool = makePool({ module, grace: Infinity })
    await timeOutStarted(pool, call, 'keepReason', [ARRIVED, NOTICED])
    expect(await call(pool, () => globalThis.lastReason)).toMatchObject(code('TIMEOUT'))
  })

  test('takes a timeout of 0 as at once, not as never', async () => {
    const outcome = call(makePool({ grace: 0 }), 'hold', [ARRIVED, GATE], { timeout: 0 })
    expect(await reasonOf(outcome)).toMatchObject(code('TIMEOUT'))
  })

  test.each([
    ['a promise that never settles', () => new Promise(() => {})],
    ['a regular expression', () => /^(a+)+$/.test(`${'a'.repeat(60)}!`)],
    ['Atomics.wait', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)],
    [
      'endless microtasks',
      async () => {
        for (;;) await null
      },
    ],
  ])('gets past a call that is stuck in %s', async (_, target) => {
    const pool = makePool({ grace: 5 })
    const stopped = () => pool.stats().restarts > 0
    expect(await timeOutStarted(pool, call, target, [], stopped)).toMatchObject(code('TIMEOUT'))
    expect([await call(pool, 'add', [1, 2]), pool.stats().restarts]).toEqual([3, 1])
  })

  test('is not harmed by the late failure of a cancelled call', async () => {
    const pool = makePool({ grace: Infinity })
    await abortRunning(pool, 'endAs', ['throw', ARRIVED, GATE])
    pool.open(GATE)
    expect(await call(pool, 'add', [1, 2])).toBe(3)
    expect(pool.stats()).toMatchObject({ completed: 1, failed: 0, cancelled: 1, restarts: 0 })
  })
})

test("run's timeout does not count loading", async () => {
  const source = 'await new Promise((go) => setTimeout(go, 1100)); export const a = () => 1'
  const pool = makePool({ module: tempFile('slow.mjs', source) })
  expect(await pool.run('a', [], { timeout: 1000 })).toBe(1)
})

test('a call that ends within its grace keeps its thread after that', async () => {
  const pool = makePool({ grace: 1000 })
  const thread = await pool.run('id')
  await abortRunning(pool, 'awaitAbort', [ARRIVED, NOTICED])
  await pool.run('later', [1100])
  expect(await pool.run('id')).toBe(thread)
})

test('a stopped thread is replaced without waiting for a call', async () => {
  const pool = makePool({ grace: 0 })
  await abortRunning(pool, 'spinForever', [ARRIVED])
  await until(() => pool.stats().restarts === 1)
  expect(pool.stats().threads).toBe(1)
})

test('a cancelled call makes room in a full queue', async () => {
  const pool = makePool({ maxQueue: 1 })
  const controller = new AbortController()
  const first = pool.run('hold', [ARRIVED, GATE])
  const second = reasonOf(pool.run('bump', [COUNT], { signal: controller.signal }))
  controller.abort()
  const third = pool.run('bump', [COUNT])
  pool.open(GATE)
  expect((await Promise.all([first, second, third]))[2]).toBe(1)
})

test('one signal cancels calls, maps and streams on several pools', async () => {
  const [one, other] = [makePool({ grace: 0 }), makePool({ grace: 0 })]
  const controller = new AbortController()
  const options = { signal: AbortSignal.any([controller.signal]) }
  const outcomes = [
    one.run('hold', [ARRIVED, GATE], options),
    collect(other.stream('hold', [ARRIVED, GATE], options)),
    collect(one.map('echo', [1], options)),
  ].map(reasonOf)
  await Promise.all([one.reaches(ARRIVED), other.reaches(ARRIVED)])
  const reason = new Error('enough')
  const before = Object.getOwnPropertyDescriptors(reason)
  controller.abort(reason)
  for (const outcome of outcomes) expect(await outcome).toBe(reason)
  expect(Object.getOwnPropertyDescriptors(reason)).toEqual(before)
})

test('close waits for a native call that cannot be interrupted', async () => {
  const pool = makePool()
  const lock = tempFile('lock', '')
  const call = reasonOf(pool.run('blockNativelyWhile', [lock]))
  await blockedOn(lock)
  let closed = false
  const closing = pool.close({ force: true }).then(() => (closed = true))
  expect(await call).toMatchObject(code('CLOSED'))
  await delay(100)
  expect(closed).toBe(false)
  rmSync(lock)
  await closing
})

test('a thread whose overdue call has lost its slot fills every slot again', async () => {
  const pool = makePool({ concurrency: 2, grace: 1000 })
  const controller = new AbortController()
  const overdue = reasonOf(pool.run('suspend', [0, 1], { signal: controller.signal }))
  const neighbour = pool.run('suspend', [0, 2])
  await pool.reaches(0, 2)
  controller.abort()
  await overdue
  // This needs the lost slot.
  await pool.run('add', [1, 2])
  pool.open(2)
  await neighbour
  for (let gate = 3; gate < 30; gate++) {
    // The next call must find the thread asleep.
    await delay(2)
    const first = pool.run('suspend', [0, gate])
    await pool.reaches(0, gate)
    await pool.run('bump', [gate])
    await first
  }
})
