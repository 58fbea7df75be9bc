// What a seed decides: a pool's options, its calls and its maps.

import * as fc from 'fast-check'
import { KEYS } from './values.mjs'

const weighted = (weights) =>
  fc.oneof(
    ...Object.entries(weights).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })),
  )

const poolPlan = fc.record({
  options: fc.record({
    threads: fc.integer({ min: 1, max: 4 }),
    concurrency: fc.constantFrom(1, 1, 4, 64),
    maxQueue: fc.constantFrom(Infinity, Infinity, Infinity, 40),
    idleTimeout: fc.constantFrom(Infinity, 1),
    recycle: fc.constantFrom(undefined, undefined, { calls: 700 }, { heapMb: 24 }),
  }),
  upkeep: fc.subarray(['setup', 'recycle']),
  close: fc.constantFrom({}, { force: true }, { timeout: 2 }, { cancelQueued: true }),
  /** Whether threads may die or be stopped. Where none may, more can be checked. */
  deaths: fc.constantFrom(true, true, false),
  maps: fc.boolean(),
  /** Whether calls also come from threads: nested, and through a handle. */
  fromThreads: fc.boolean(),
})

const payload = weighted({ number: 60, record: 30, text: 3, bytes: 3, transfer: 4 })
const priority = weighted({ normal: 8, high: 1, low: 1 })

const callPlan = ({ deaths, fromThreads }) =>
  fc.record({
    target: weighted({
      echo: 7200,
      later: 2700,
      fail: 900,
      ask: 600,
      stream: 450,
      log: 200,
      append: 200,
      longStream: 20,
      untilCancelled: 10,
      range: 200,
      ...(fromThreads && { fork: 300, forkSync: 150, splitInside: 150 }),
      ...(fromThreads && deaths && { relayAndExit: 1 }),
      ...(deaths && { spin: 1, exit: 1, crash: 1 }),
    }),
    way: weighted({ run: 16, task: 3, runSync: 1, ...(fromThreads && { handle: 3 }) }),
    payload,
    priority,
    key: fc.oneof(
      { arbitrary: fc.constant(undefined), weight: 4 },
      { arbitrary: fc.constantFrom(...KEYS), weight: 1 },
    ),
    interruption: weighted({ none: 85, abortNow: 4, abortSoon: 5, timeout: 6 }),
  })

const itemPlan = ({ deaths }) =>
  fc.record({
    target: weighted({ echo: 3000, later: 100, fail: 100, log: 50, ...(deaths && { exit: 1 }) }),
    payload,
  })

const mapPlan = fc.record({
  options: fc.record({ ordered: fc.boolean(), priority, ahead: fc.constantFrom(undefined, 1, 50) }),
  isAsync: fc.boolean(),
  leavesEarly: fc.constantFrom(false, false, false, true),
})
const ITEMS_PER_MAP = 500

/** Plans `total` calls on one pool. Each call, and each item of a map, has an id below `total`. */
export async function planLife(total, seed) {
  const sample = (plan, numRuns) => fc.sample(fc.noBias(plan), { numRuns, seed: seed++ })
  let id = 0
  const numbered = (plans) => plans.map((plan) => ({ ...plan, id: id++ }))

  const [pool] = await sample(poolPlan, 1)
  const maps = await sample(mapPlan, pool.maps ? Math.floor(total / ITEMS_PER_MAP / 2) : 0)
  for (const map of maps) map.items = numbered(await sample(itemPlan(pool), ITEMS_PER_MAP))
  const calls = numbered(await sample(callPlan(pool), total - id))
  // These come just before the close, so that threads end with output pending.
  for (const call of calls.slice(-20, -10)) call.target = 'append'
  return { total, pool, maps, calls }
}
