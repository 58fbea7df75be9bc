import assert from 'node:assert/strict'
import { expect, test } from 'vitest'
import { explore, replay } from 'wakepool/testing'
import { delay, labels, raceOf } from './helpers.js'

/** Each value that `body` gives under some schedule. */
async function outcomes(body, options = {}) {
  const seen = new Set()
  await explore(async (sim) => seen.add(await body(sim)), { seed: 1, ...options })
  return [...seen].sort()
}

test('io takes each latency from 0 to maxMs, and no other', async () => {
  const latency = (options) => (sim) => sim.io('io', options).then(sim.now)
  expect(await outcomes(latency({ maxMs: 3.5 }))).toEqual([0, 1, 2, 3])
  const usual = await outcomes(latency(undefined))
  expect([Math.min(...usual), Math.max(...usual)]).toEqual([0, 100])
})

test('io can come on either side of a timer of the same millisecond', async () => {
  const first = (sim) =>
    Promise.race([sim.io('io').then(() => 'io'), delay(100).then(() => 'timer')])
  expect(await outcomes(first)).toEqual(['io', 'timer'])
})

test('choose gives each whole number below its count', async () => {
  expect(await outcomes((sim) => sim.choose(4))).toEqual([0, 1, 2, 3])
})

class Counter {
  #count = 0
  add(amount) {
    if (amount < 0) throw new RangeError('negative')
    return (this.#count += amount)
  }
  get count() {
    return this.#count
  }
}

test('a wrapped method takes effect after one latency, and replies after another', async () => {
  const error = await raceOf(
    replay('v1:0=10,1=20,2=1,3=2', async (sim) => {
      const counter = sim.wrap(new Counter())
      const seen = [9, 11].map((ms) => delay(ms).then(() => counter.count))
      assert.equal(await counter.add(5), 5)
      assert.deepEqual(await Promise.all(seen), [0, 5])
      await counter.add(-1)
    }),
  )
  expect(error.cause.message).toBe('negative')
  expect(error.trace.filter(({ label }) => label.startsWith('Counter'))).toEqual([
    { label: 'Counter.add #1 takes effect', at: 10 },
    { label: 'Counter.add #1 replies', at: 30 },
    { label: 'Counter.add #2 takes effect', at: 31 },
    { label: 'Counter.add #2 replies', at: 33 },
  ])
})

test.each([false, true])(
  'only ordered calls keep their order (exhaustive: %s)',
  async (exhaustive) => {
    const effects = (ordered) => async (sim) => {
      const list = []
      const view = sim.wrap(list, { ordered })
      await Promise.all([...'abc'].map((name) => view.push(name)))
      assert(sim.now() <= 200)
      return list.join('')
    }
    expect(await outcomes(effects(false), { exhaustive })).toHaveLength(6)
    expect(await outcomes(effects(true), { exhaustive })).toEqual(['abc'])
  },
)

test('ordered calls are reentrant', async () => {
  const error = await raceOf(
    explore(async (sim) => {
      let inside = 0
      const actor = { enter: async () => (assert(++inside === 1), await sim.io('work'), inside--) }
      const view = sim.wrap(actor, { ordered: true })
      await Promise.all([view.enter(), view.enter()])
    }),
  )
  expect(labels(error).slice(0, 2)).toEqual(['enter #1 takes effect', 'enter #2 takes effect'])
})

test('a view is otherwise like its object, frozen or not', async () => {
  await replay('v2:', async (sim) => {
    const map = new Map([[1, 2]])
    const view = await sim.wrap(map)
    view.note = 'set'
    expect([view.size, [...view], map.note, String(view)]).toEqual([
      1,
      [[1, 2]],
      'set',
      '[object Map]',
    ])
    expect([view instanceof Map, 'get' in view, view.get === view.get]).toEqual([true, true, true])
    const { double } = { ...sim.wrap(Object.freeze({ double: (n) => 2 * n })) }
    await expect(double(4)).resolves.toBe(8)
  })
})

const body = () => {}

test.each([
  [() => explore(undefined), TypeError, /^body must be .* not undefined/],
  [() => explore(Promise.resolve()), TypeError, /^body must be/],
  [() => explore(async function* () {}), TypeError, /^body must be/],
  [() => explore(body, { runs: 0 }), RangeError, /^runs must be .* not 0/],
  [() => explore(body, { seed: 0.5 }), RangeError, /^seed must be .* not 0.5/],
  [() => explore(body, { maxSteps: '9' }), TypeError, /^maxSteps must be/],
  [() => explore(body, { exhaustive: 1 }), TypeError, /^exhaustive must be/],
  [() => explore(body, { run: 1 }), TypeError, /^Unknown option run/],
  [() => replay(body, 'v1:'), TypeError, /^schedule must be a string/],
  [() => replay('v1:3', body), TypeError, /^schedule must be .* not 'v1:3'/],
  [() => replay('v3:', body), TypeError, /later wakepool.* not 'v3:'/],
])('bad input is refused: %s', async (call, type, message) => {
  await assert.rejects(call, (error) => error instanceof type && message.test(error.message))
})

test.each([
  [(sim) => sim.io(), /^TypeError: label must be/],
  [(sim) => sim.io('io', { maxMs: -1 }), /^RangeError: maxMs must be/],
  [(sim) => sim.io('io', { maxMs: Infinity }), /^RangeError: maxMs must be/],
  [(sim) => sim.io('io', { ms: 1 }), /^TypeError: Unknown option ms/],
  [(sim) => sim.choose(0), /^RangeError: count must be/],
  [(sim) => sim.wrap(null), /^TypeError: wrap's argument must be/],
  [(sim) => sim.wrap({}, { ordered: 'yes' }), /^TypeError: ordered must be/],
])('bad input in a run fails it: %s', async (body, message) => {
  expect(String((await raceOf(explore(body))).cause)).toMatch(message)
})
