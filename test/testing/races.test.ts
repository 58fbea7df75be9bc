import assert from 'node:assert/strict'
import AsyncLock from 'async-lock'
import { describe, expect, test } from 'vitest'
import { explore, replay } from 'wakepool/testing'
import { choicesIn, delay, labels, raceOf } from './helpers.js'
import * as programs from './programs.mjs'

const SEEDS = Array.from({ length: 100 }, (_, seed) => seed)
const DEADLOCKS = ['wakeUpLost', 'oppositeLocks']

describe.each(Object.entries(programs))('%s', (name, program) => {
  const broken = (sim) => program(sim, false)
  const mended = (sim) => program(sim, true)
  const code = DEADLOCKS.includes(name) ? 'ERR_WAKEPOOL_DEADLOCK' : 'ERR_ASSERTION'

  test('is found with each of 100 seeds', async () => {
    for (const seed of SEEDS)
      expect((await raceOf(explore(broken, { seed }))).cause.code).toBe(code)
  })

  test('is found by an exhaustive search, and its schedule passes once it is mended', async () => {
    const { cause, schedule } = await raceOf(explore(broken, { exhaustive: true }))
    expect(cause.code).toBe(code)
    expect(await replay(schedule, mended)).toEqual({ runs: 1, exhausted: false })
  })

  test('passes once it is mended', async () => {
    for (const seed of SEEDS.slice(0, 10)) {
      expect(await explore(mended, { seed })).toEqual({ runs: 1000, exhausted: false })
    }
    expect((await explore(mended, { exhaustive: true })).exhausted).toBe(true)
  })
})

describe('async-lock 1.5.0', () => {
  const threeJobs = (maxExecutionTime) => async (sim) => {
    const lock = new AsyncLock()
    let inside = 0
    async function job() {
      assert.equal(++inside, 1, 'two jobs hold the key')
      await sim.io('job')
      inside--
    }
    await Promise.all([
      lock.acquire('key', () => sim.io('first job'), { maxExecutionTime }).catch(() => {}),
      lock.acquire('key', job),
      lock.acquire('key', job),
    ])
  }

  test('lets two jobs overlap when the one before them outlasts its time', async () => {
    for (const seed of SEEDS) {
      const error = await raceOf(explore(threeJobs(50), { seed }))
      expect(error.cause.message).toContain('two jobs hold the key')
      expect(labels(error)).toEqual(['setTimeout(50)', 'first job'])
    }
  })

  test('passes when it cannot', () => explore(threeJobs(101), { seed: 1 }))
})

describe('rare races are found with each of 100 seeds', () => {
  const chain = async (sim, length) => {
    for (let i = 0; i < length; i++) await sim.io('link')
  }
  const cases = {
    'a reply in the very millisecond of its timeout': async (sim) => {
      let timedOut
      setTimeout(() => (timedOut = sim.now()), 7777)
      await sim.io('reply', { maxMs: 10_000 })
      assert.notEqual(timedOut, sim.now())
    },
    'one event that thirty overtake': async (sim) => {
      assert(await Promise.race([sim.io('one').then(() => true), chain(sim, 30)]))
    },
    'ten latencies that are all long': async (sim) => {
      await chain(sim, 10)
      assert(sim.now() < 950)
    },
    'one order of four events': async (sim) => {
      let order = ''
      await Promise.all([...'abcd'].map((name) => sim.io(name).then(() => (order += name))))
      assert.notEqual(order, 'cadb')
    },
  }
  test.each(Object.entries(cases))('%s', async (_, body) => {
    for (const seed of SEEDS) await raceOf(explore(body, { seed }))
  })
})

describe('shrinking', () => {
  const noise = (sim, from) => Array.from({ length: 10 }, (_, i) => sim.io(`noise ${from + i}`))

  test('leaves one choice of a race between two events among 20 that do not matter', async () => {
    async function body(sim) {
      let order = ''
      const racer = (name) => sim.io(name).then(() => (order += name))
      await Promise.all([...noise(sim, 0), racer('a'), ...noise(sim, 10), racer('b')])
      assert.equal(order, 'ab')
    }
    for (const seed of SEEDS) {
      const error = await raceOf(explore(body, { seed }))
      expect(choicesIn(error.schedule)).toHaveLength(1)
      expect(error.trace.filter((event) => event.at > 1)).toEqual([])
    }
  })

  test('leaves at most three when the events come in chains, under one label', async () => {
    async function body(sim) {
      let order = ''
      const twice = () => sim.io('io').then(() => sim.io('io'))
      const racer = (name) => twice().then(() => (order += name))
      await Promise.all([racer('a'), ...Array.from({ length: 20 }, twice), racer('b')])
      assert.equal(order, 'ab')
    }
    for (const seed of SEEDS) {
      const { schedule } = await raceOf(explore(body, { seed }))
      expect(choicesIn(schedule).length).toBeLessThanOrEqual(3)
    }
  })

  test('finds the shortest latency that still loses to a timer', async () => {
    const error = await raceOf(
      explore(async (sim) =>
        assert(await Promise.race([sim.io('reply').then(() => 1), delay(63)])),
      ),
    )
    expect(error.schedule).toBe('v2:0=63')
  })

  test('does not slip from one kind of failure to another', async () => {
    async function body(sim) {
      const choice = sim.choose(1000)
      if (choice === 0) await new Promise(() => {})
      assert(choice < 10)
    }
    expect((await raceOf(explore(body, { seed: 1 }))).schedule).toBe('v2:0=10')
  })
})
