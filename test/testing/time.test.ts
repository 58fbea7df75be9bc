import assert from 'node:assert/strict'
import { AsyncLocalStorage } from 'node:async_hooks'
import timers from 'node:timers'
import promises, { scheduler, setInterval as every, setTimeout as wait } from 'node:timers/promises'
import { promisify } from 'node:util'
import { describe, expect, test, vi } from 'vitest'
import { explore, replay } from 'wakepool/testing'
import { delay, raceOf } from './helpers.js'

const HOUR = 3_600_000
const once = (body) => replay('v2:', body)

test.each(
  Object.entries({
    setTimeout: () => delay(HOUR),
    setInterval: () => new Promise((resolve) => setInterval(resolve, HOUR)),
    'node:timers': () => new Promise((resolve) => timers.setTimeout(resolve, HOUR)),
    'a named import of node:timers/promises': () => wait(HOUR),
    'its setInterval': () => every(HOUR).next(),
    'its scheduler': () => scheduler.yield().then(() => scheduler.wait(HOUR)),
    promisify: () => promisify(setTimeout)(HOUR),
    'AbortSignal.timeout': () =>
      new Promise((resolve) => (AbortSignal.timeout(HOUR).onabort = resolve)),
  }),
)('an hour passes on every clock without waiting, by %s', async (_, anHour) => {
  const clocks = (sim) => [
    sim.now(),
    Date.now(),
    new Date().getTime(),
    performance.now(),
    Number(process.hrtime.bigint()) / 1e6,
    process.hrtime()[0] * 1e3,
  ]
  await explore(
    async (sim) => {
      const before = clocks(sim)
      await anHour()
      expect(clocks(sim)).toEqual(before.map((ms) => ms + HOUR))
      expect(before[0]).toBe(0)
    },
    { runs: 3 },
  )
})

describe('as on the real event loop', () => {
  const cases = {
    async 'ticks come before microtasks'(note) {
      await new Promise((resolve) => {
        setTimeout(() => {
          void Promise.resolve().then(() => note('promise'))
          queueMicrotask(() => note('microtask'))
          process.nextTick(note, 'tick')
        })
        setTimeout(() => resolve(note('next timer')))
      })
    },
    async 'delays below 2, or left out, count as 1'(note) {
      const delays = [1.9, 1, 0, undefined, '1']
      await Promise.all(delays.map((ms, i) => delay(ms).then(() => note(i))))
    },
    async 'immediates keep their order, ahead of a timer set by the same timer'(note) {
      await delay(1)
      const timer = delay(0).then(() => note('timer'))
      for (const name of 'abc') setImmediate(note, name)
      clearImmediate(setImmediate(note, 'cleared'))
      await timer
    },
    async 'a timer is cleared by object or number, and refreshed unless cleared'(note) {
      clearTimeout(+setTimeout(note, 1, 'by number'))
      const cleared = setTimeout(note, 1, 'cleared')
      clearInterval(cleared)
      cleared.refresh()
      clearTimeout(undefined)
      let fired = 0
      await new Promise((resolve) => {
        const timer = setTimeout(() => (++fired < 3 ? timer.refresh() : resolve(0)), 1)
      })
      note(fired, cleared.unref().hasRef())
    },
    async 'an interval ends when it clears itself'(note) {
      let ticks = 0
      await new Promise((resolve) => {
        setInterval(function () {
          if (++ticks === 3) resolve(clearInterval(this))
        }, 1)
      })
      await delay(5)
      note(ticks)
    },
    async 'an aborted wait rejects with an AbortError'(note) {
      const show = (error) => note(error.name, error.code, error.cause.name)
      await wait(HOUR, 0, { signal: AbortSignal.timeout(1) }).catch(show)
      await every(HOUR, 0, { signal: AbortSignal.timeout(1) })
        .next()
        .catch(show)
      await promises.setImmediate(0, { signal: AbortSignal.abort() }).catch(show)
    },
    async 'a callback keeps its async context'(note) {
      const storage = new AsyncLocalStorage()
      await storage.run(
        'mine',
        () => new Promise((resolve) => setTimeout(() => resolve(note(storage.getStore())))),
      )
    },
  }
  test.each(Object.entries(cases))('%s', async (_, program) => {
    async function notes() {
      const all = []
      await program((...values) => all.push(values))
      return all
    }
    const real = await notes()
    expect(real).not.toEqual([])
    await explore(async () => assert.deepEqual(await notes(), real), { runs: 30 })
  })
})

test('Math.random follows the schedule, and is well spread even in the plain one', async () => {
  const error = await raceOf(explore(() => assert(Math.random() > 0.05), { seed: 1 }))
  await raceOf(replay(error.schedule, () => assert(Math.random() > 0.05)))
  await once(() => {
    const values = Array.from({ length: 10_000 }, Math.random)
    expect(new Set(values).size).toBe(10_000)
    expect(new Set(values.map((value) => Math.floor(value * 10))).size).toBe(10)
    expect(values.filter((value) => value < 0.5).length / 10_000).toBeCloseTo(0.5, 1)
  })
})

function globals() {
  const owners = [globalThis, timers, promises, scheduler, Math, performance, AbortSignal]
  // Node turns some getters of `globalThis` into values when they are first read.
  const names = /^(set|clear|Date|Temporal|queue|performance|random|now|timeout|wait|yield)/
  const properties = owners.map((owner) =>
    Object.entries(Object.getOwnPropertyDescriptors(owner)).filter(([name]) => names.test(name)),
  )
  const listeners = ['unhandledRejection', 'uncaughtException'].map((name) =>
    process.rawListeners(name),
  )
  return [properties, listeners, wait, process.hrtime, process.hrtime.bigint, process.nextTick]
}

test.each([
  ['a pass', (sim) => sim.io('io')],
  ['a failure', (sim) => sim.io('io').then(() => assert.fail())],
  ['a throw', () => assert.fail()],
  ['a deadlock', () => new Promise(() => {})],
])('all globals are put back after %s', async (_, body) => {
  const before = globals()
  let during
  await explore((sim) => ((during = globals()), body(sim)), { runs: 3 }).catch(() => {})
  expect(during).not.toEqual(before)
  expect(globals()).toEqual(before)
})

test('what a run captured works in real time afterwards', async () => {
  let captured
  await once(
    () =>
      void (captured = { setTimeout, Date, random: Math.random, timer: setImmediate(() => {}) }),
  )
  clearImmediate(captured.timer)
  await new Promise((resolve) => captured.setTimeout(resolve, 1))
  await new Promise(setImmediate)
  expect(Math.abs(captured.Date.now() - Date.now())).toBeLessThan(60_000)
  expect(captured.random()).not.toBe(captured.random())
})

test('the rest of the process keeps real time, and its turns, during an exploration', async () => {
  const year = new Date().getFullYear()
  let running = true
  const exploring = explore((sim) => sim.io('io'), { runs: 20_000 }).finally(
    () => (running = false),
  )
  for (let i = 0; i < 3; i++) await new Promise((resolve) => setImmediate(resolve))
  expect([running, new Date().getFullYear()]).toEqual([true, year])
  await exploring
})

test("a test runner's fake timers are refused, and left in place", async () => {
  vi.useFakeTimers()
  try {
    const fake = setTimeout
    await expect(once(() => {})).rejects.toThrow('Fake timers are already installed')
    expect(setTimeout).toBe(fake)
  } finally {
    vi.useRealTimers()
  }
})
