// Mixed calls under seeded faults, with pools closed and made along the way.
// Usage: npm run soak -- --calls 1000000 --seed 1

import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import { live } from './soak/life.mjs'
import { planLife } from './soak/plans.mjs'
import { usage } from './usage.mjs'

const { values } = parseArgs({
  options: {
    calls: { type: 'string', default: '1000000' },
    seed: { type: 'string', default: '1' },
  },
})
const [total, seed] = [Number(values.calls), Number(values.seed)]
const CALLS_PER_POOL = 5000
const HUNG_AFTER_MS = 120_000

// A cancelled call may still crash its thread, with nobody left to tell.
process.removeAllListeners('warning').on('warning', (warning) => {
  if (warning.code !== 'ERR_WAKEPOOL_WORKER_DIED') throw warning
})

const began = performance.now()
const outcomes = {}
let early
for (let first = 0; first < total; first += CALLS_PER_POOL) {
  const plan = await planLife(Math.min(CALLS_PER_POOL, total - first), seed * 1e7 + first)
  const where = `the pool from call ${first}, with ${JSON.stringify(plan.pool)}`
  const watchdog = setTimeout(() => assert.fail(`A call hung in ${where}`), HUNG_AFTER_MS)
  const ended = await live(plan).catch((cause) => {
    throw new Error(`A check failed in ${where}`, { cause })
  })
  clearTimeout(watchdog)
  for (const outcome of ended) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1
  if (first >= total / 5) early ??= await usage()
}
const late = await usage()
early ??= late

const seconds = ((performance.now() - began) / 1e3).toFixed(0)
console.log(`${total} calls, seed ${seed}, Node ${process.version}, ${seconds} s`)
console.table(outcomes)
console.table({ 'after a fifth': early, 'at the end': late })
assert.equal(
  Object.values(outcomes).reduce((sum, each) => sum + each, 0),
  total,
)
assert.deepEqual([late.threads, late.descriptors], [early.threads, early.descriptors])
assert(late.heap - early.heap < 4e6, 'The heap grew')
assert(late.rss - early.rss < 80e6, 'The resident memory grew')
