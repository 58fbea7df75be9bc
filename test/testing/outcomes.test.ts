import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { describe, expect, test } from 'vitest'
import { explore } from 'wakepool/testing'
import { delay, labels, raceOf } from './helpers.js'

const captured = { setTimeout, setImmediate }
const turn = () => new Promise((resolve) => setImmediate(resolve))
const boom = new Error('boom')
const explode = () => {
  throw boom
}

test.each([null, undefined, 'text', boom])(
  'throwing %s is a failure with that cause',
  async (thrown) => {
    const error = await raceOf(explore(() => Promise.reject(thrown)))
    expect(error).toMatchObject({ runs: 1, schedule: 'v2:', trace: [] })
    expect(error).toHaveProperty('cause', thrown)
  },
)

test.each([
  ['unhandled rejection', (sim) => void sim.io('io').then(explode)],
  ['uncaught exception', () => setTimeout(explode)],
  ['uncaught exception', () => process.nextTick(explode)],
  ['uncaught exception', () => queueMicrotask(explode)],
])('an %s fails the run, and not the test', async (kind, start) => {
  const error = await raceOf(explore((sim) => (start(sim), delay(200))))
  expect(error.cause).toBe(boom)
  expect(error.message).toContain(`failed with an ${kind}, Error: boom`)
})

test('a rejection left unhandled as the body returns belongs to that run', async () => {
  const error = await raceOf(explore(async () => void Promise.reject(boom)))
  expect([error.cause, error.runs]).toEqual([boom, 1])
})

test('a run ends when the body settles, and what is pending never comes', async () => {
  await explore(async (sim) => {
    setInterval(explode, 101)
    await sim.io('io')
    void sim.io('never').then(explode)
  })
})

test.each([
  ['never settles', () => new Promise(() => {})],
  ['waits for real I/O', () => readFile(new URL(import.meta.url))],
  [
    'waits for a captured timer',
    () => new Promise((resolve) => captured.setTimeout(resolve, 1e9).unref()),
  ],
])('a body that %s is a deadlock, which says what is not controlled', async (_, body) => {
  const error = await raceOf(explore(body))
  expect(error.cause.code).toBe('ERR_WAKEPOOL_DEADLOCK')
  expect(error.message).toMatch(/Real I\/O, and timer functions captured before the run, are not/)
})

describe('too many steps', () => {
  const forEver = (step) => async (sim) => {
    for (;;) await step(sim)
  }
  const chain = (queue) => () =>
    new Promise(() => {
      const again = () => queue()(again)
      again()
    })

  test.each([
    ['timers', forEver(() => delay(5))],
    ['immediates', forEver(turn)],
    ['I/O', forEver((sim) => sim.io('again'))],
  ])('a loop on %s gets a short schedule and message', async (_, body) => {
    const error = await raceOf(explore(body))
    expect(error.cause.message).toMatch(/^Too many steps.* 10000 events.*maxSteps/)
    expect([error.schedule, error.trace.length]).toEqual(['v2:', 10_000])
    expect(error.message.split('\n').length).toBeLessThan(70)
  })

  test.each([
    ['microtasks that read the clock', forEver(() => Date.now())],
    ['microtasks that choose', forEver((sim) => sim.choose(2))],
    ['nextTick', chain(() => process.nextTick)],
    ['queueMicrotask', chain(() => queueMicrotask)],
  ])('a loop on %s is broken', async (_, body) => {
    expect((await raceOf(explore(body))).cause.message).toContain('never yields to the event loop')
  })
})

describe('a correct program is not reported', () => {
  const until = (start, poll) => async (sim) => {
    let done = false
    void start(sim).then(() => (done = true))
    while (!done) await poll(sim)
  }
  const cases = {
    'that polls by I/O for a minute': until(
      () => delay(60_000),
      (sim) => sim.io('poll'),
    ),
    'that spins on immediates for a timer': until(() => delay(200), turn),
    'that spins on immediates for slow I/O': until((sim) => sim.io('io', { maxMs: 1e6 }), turn),
    'that spins on the clock': () => {
      for (const end = Date.now() + 5; Date.now() < end;);
    },
    'that retries until it is lucky': async (sim) => {
      while (sim.choose(3) !== 1 || Math.random() < 0.5) await sim.io('retry')
    },
    'that defers by a captured setImmediate, under a timeout': async () => {
      setTimeout(explode, 10)
      for (let i = 0; i < 5; i++) await new Promise((resolve) => captured.setImmediate(resolve))
      await delay(1)
    },
    'that handles a rejection within the same turn': async () => {
      const failed = Promise.reject(boom)
      await Promise.resolve()
      await failed.catch(() => {})
    },
  }
  test.each(Object.entries(cases))('%s', async (_, body) => {
    expect((await explore(body, { seed: 1, runs: 100 })).runs).toBe(100)
  })
})

test('explorations that are started together take turns', async () => {
  const seen = []
  const body = (name) => (sim) => sim.io('io').then(() => seen.push(name))
  await Promise.all([explore(body('a'), { runs: 200 }), explore(body('b'), { runs: 200 })])
  expect(seen.join('')).toBe('a'.repeat(200) + 'b'.repeat(200))
})

test('a body cannot start an exploration', async () => {
  const error = await raceOf(explore((sim) => sim.io('io').then(() => explore(() => {}))))
  expect(error.cause.message).toContain('One exploration runs at a time')
  expect(labels(error)).toEqual(['io'])
})

test('a sim is of no use after its run', async () => {
  let kept
  await explore((sim) => void (kept = sim), { runs: 1 })
  assert.throws(() => kept.io('io'), /run that has ended/)
  await assert.rejects(kept.wrap(new Map()).get(1), /run that has ended/)
})
