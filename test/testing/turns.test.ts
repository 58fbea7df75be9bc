import assert from 'node:assert/strict'
import { describe, expect, test } from 'vitest'
import { explore, replay } from 'wakepool/testing'
import { choicesIn, delay, raceOf } from './helpers.js'
import { lockHandedOver } from './programs.mjs'

const captured = { setImmediate }
const turn = () => new Promise((resolve) => setImmediate(resolve))

test('the timeline shows which event shared a turn', async () => {
  const body = (sim) => lockHandedOver(sim, false)
  for (let seed = 0; seed < 30; seed++) {
    const { trace, message, schedule } = await raceOf(explore(body, { seed }))
    expect(trace.filter((event) => event.sameTurn)).not.toEqual([])
    expect(message).toMatch(/ ms {2}\w+, in the same turn\n/)
    expect(choicesIn(schedule).length).toBeLessThanOrEqual(3)
    expect((await raceOf(replay(schedule, body))).trace).toEqual(trace)
  }
})

describe.each([false, true])('exhaustive: %s', (exhaustive) => {
  async function outcomes(body) {
    const seen = new Set()
    await explore(async (sim) => seen.add(await body(sim)), { seed: 1, exhaustive })
    return [...seen].sort()
  }

  /** Whether one of two events can come before the other's microtasks have run. */
  async function canShare(start) {
    const seen = await outcomes(async (sim) => {
      let [inside, shared] = [0, false]
      await start(sim, async () => {
        shared ||= ++inside > 1
        await null
        inside--
      })
      return shared
    })
    return seen.includes(true)
  }
  const twice = (start) => Promise.all([start(), start()])

  test.each(
    Object.entries({
      'two of sim.io': (sim, act) => twice(() => sim.io('io').then(act)),
      'two calls that take effect': (sim, act) => twice(sim.wrap({ act }).act),
      'two ordered calls': (sim, act) => twice(sim.wrap({ act }, { ordered: true }).act),
      'two replies': (sim, act) => twice(() => sim.wrap([]).pop().then(act)),
    }),
  )('%s can share a turn', async (_, start) => expect(await canShare(start)).toBe(true))

  test.each(
    Object.entries({
      'two timers': (_, act) => twice(() => delay(5).then(act)),
      'two immediates': (_, act) => twice(() => turn().then(act)),
      'I/O and a timer': (sim, act) => Promise.all([sim.io('io').then(act), delay(100).then(act)]),
      'I/O and an immediate': (sim, act) => Promise.all([sim.io('io').then(act), turn().then(act)]),
    }),
  )('%s never do', async (_, start) => expect(await canShare(start)).toBe(false))

  test('nothing comes between immediates that were queued together', async () => {
    const seen = await outcomes(async (sim) => {
      let order = ''
      const waits = { a: turn(), b: turn(), I: sim.io('io') }
      await Promise.all(Object.keys(waits).map((name) => waits[name].then(() => (order += name))))
      return order
    })
    expect(seen).toEqual(['Iab', 'abI'])
  })

  test('no timer comes between I/O and an immediate that it queues', async () => {
    const seen = await outcomes(async (sim) => {
      let order = ''
      const timer = delay(100).then(() => (order += 'T'))
      await sim.io('io').then(() => (order += 'I'))
      await turn().then(() => (order += 'i'))
      return timer.then(() => order)
    })
    expect(seen).toEqual(['IiT', 'TIi'])
  })

  test('thousands of yields meet no timeout that is long enough for them', async () => {
    const yields = (ms) => async () => {
      setTimeout(() => assert.fail('timed out'), ms)
      for (let i = 0; i < 5000; i++) await turn()
    }
    await explore(yields(100), { exhaustive, runs: 3 })
    const { cause } = await raceOf(explore(yields(30), { exhaustive }))
    expect(cause.message).toBe('timed out')
  })
})

test('a failure after a long spin is still reported', async () => {
  async function body(sim) {
    const fault = sim.choose(20)
    for (let i = 0; i < 200; i++) await turn()
    assert.notEqual(fault, 7)
  }
  for (let seed = 0; seed < 5; seed++) {
    const { schedule } = await raceOf(explore(body, { seed, maxSteps: 300 }))
    expect(schedule).toBe('v2:0=7;steps=3000')
  }
})

test('the rest of the process keeps real time while a body waits for real immediates', async () => {
  const years = new Set()
  const interval = setInterval(() => years.add(new Date().getFullYear()), 1)
  const body = async () => {
    for (let i = 0; i < 50; i++) await new Promise((resolve) => captured.setImmediate(resolve))
    assert.equal(new Date().getFullYear(), 2025)
  }
  try {
    while (years.size === 0) await explore(body, { runs: 200 })
  } finally {
    clearInterval(interval)
  }
  expect([...years]).toEqual([new Date().getFullYear()])
})
