import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { explore } from 'wakepool/testing'
import { delay, raceOf } from './helpers.js'

/** The order of each run, as the names given to `note`. */
async function orders(body, options = {}) {
  const seen = []
  const result = await explore(
    async (sim) => {
      let order = ''
      await body(sim, (name) => (order += name))
      seen.push(order)
    },
    { exhaustive: true, ...options },
  )
  return { ...result, seen: seen.sort() }
}

const independent = (count, maxMs?) => (sim, note) =>
  Promise.all(Array.from({ length: count }, (_, i) => sim.io('io', { maxMs }).then(() => note(i))))

test.each([
  [0, 1, 1],
  [1, 1, 1],
  [2, 2, 6],
  [3, 6, 30],
  [4, 24, 216],
  [5, 120, 2040],
])(
  '%i independent calls give %i orders first, and %i with shared turns',
  async (count, factorial, total) => {
    for (const maxMs of [undefined, 0]) {
      const first = await orders(independent(count, maxMs), { runs: factorial })
      expect(new Set(first.seen).size).toBe(factorial)
      const { runs, exhausted } = await orders(independent(count, maxMs), { runs: Infinity })
      expect([runs, exhausted]).toEqual([total, true])
    }
  },
)

test('exhausted says whether runs was enough', async () => {
  expect(await orders(independent(3), { runs: 29 })).toMatchObject({ runs: 29, exhausted: false })
  expect(await orders(independent(3), { runs: 30 })).toMatchObject({ runs: 30, exhausted: true })
})

test('every value of choose is tried', async () => {
  const { seen } = await orders((sim, note) =>
    note(`${sim.choose(2)}${sim.choose(3)}${sim.choose(1)}`),
  )
  expect(seen).toEqual(['000', '010', '020', '100', '110', '120'])
})

test.each([
  [100, ['abT', 'aTb', 'Tab']],
  [150, ['abT', 'aTb']],
  [201, ['abT']],
])('a timer at %i ms comes wherever two latencies in a row allow', async (ms, expected) => {
  const { seen, exhausted } = await orders(async (sim, note) => {
    const timer = delay(ms).then(() => note('T'))
    for (const name of 'ab') await sim.io(name).then(() => note(name))
    await timer
  })
  expect([seen, exhausted]).toEqual([expected.sort(), true])
})

test('each order that random latencies reach is tried', async () => {
  const wait = fc.record({ io: fc.boolean(), ms: fc.integer({ min: 0, max: 4 }) })
  const chains = fc.array(fc.array(wait, { minLength: 1, maxLength: 3 }), {
    minLength: 2,
    maxLength: 3,
  })
  const property = fc.asyncProperty(chains, async (chains) => {
    const body = (sim, note) =>
      Promise.all(
        chains.map(async (chain, name) => {
          for (const { io, ms } of chain) {
            await (io ? sim.io('io', { maxMs: ms }) : ms ? delay(ms) : new Promise(setImmediate))
            note(name)
          }
        }),
      )
    const all = await orders(body, { runs: Infinity })
    const some = await orders(body, { exhaustive: false, runs: 500, seed: 1 })
    const tried = new Set(all.seen)
    expect(all.exhausted).toBe(true)
    expect(some.seen.filter((order) => !tried.has(order))).toEqual([])
  })
  await fc.assert(property, { seed: 1, numRuns: 100 })
})

test('a body that goes by the clock is not reported, and not called exhausted', async () => {
  const { exhausted } = await orders(async (sim) => {
    const timer = delay(150)
    await sim.io('a')
    await (sim.now() < 50 ? sim.io('b') : delay(1))
    await timer
  })
  expect(exhausted).toBe(false)
})

test('a body that changes from run to run is reported as that', async () => {
  let count = 4
  const error = await raceOf(orders((sim, note) => independent(count--)(sim, note)))
  expect(error.message).toContain('does not behave the same twice')
})
