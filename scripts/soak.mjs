// Mixed calls under seeded faults, with pools closed and made along the way.
// Usage: npm run soak -- --calls 1000000 --seed 1

import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import * as fc from 'fast-check'
import { runAsync, ThreadPool } from 'wakepool'
import { usage } from './usage.mjs'

const { values } = parseArgs({
  options: {
    calls: { type: 'string', default: '1000000' },
    seed: { type: 'string', default: '1' },
  },
})
const [total, seed] = [Number(values.calls), Number(values.seed)]
const CALLS_PER_POOL = 5000
const LANES = 50

const starts = new Uint8Array(new SharedArrayBuffer(total))
const outcomes = {}
const count = (name) => (outcomes[name] = (outcomes[name] ?? 0) + 1)
// A cancelled call may still crash its thread, with nobody left to tell.
process.removeAllListeners('warning').on('warning', (warning) => {
  assert.equal(warning.code, 'ERR_WAKEPOOL_WORKER_DIED')
})

const weighted = (weights) =>
  fc.oneof(
    ...Object.entries(weights).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })),
  )

const poolPlan = fc.record({
  threads: fc.integer({ min: 1, max: 4 }),
  concurrency: fc.constantFrom(1, 1, 4, 64),
  maxQueue: fc.constantFrom(Infinity, Infinity, Infinity, 40),
  idleTimeout: fc.constantFrom(Infinity, 1),
  force: fc.boolean(),
})
const callPlan = fc.record({
  target: weighted({
    echo: 7200,
    later: 2700,
    fail: 900,
    ask: 600,
    stream: 450,
    untilCancelled: 10,
    spin: 1,
    exit: 1,
    crash: 1,
  }),
  way: weighted({ run: 16, task: 3, runSync: 1 }),
  payload: weighted({ number: 60, record: 30, text: 3, bytes: 3, transfer: 4 }),
  interruption: weighted({ none: 85, abortNow: 4, abortSoon: 5, timeout: 6 }),
})
const sample = (plan, numRuns, offset) =>
  fc.sample(fc.noBias(plan), { numRuns, seed: seed * 1e6 + offset })

const payloads = {
  number: (id) => id,
  record: (id) => ({ id, tags: new Set([`é${id}`]) }),
  text: (id) => String(id).repeat(3000),
  bytes: (id) => Buffer.alloc(20_000, id),
  transfer: (id) => new Float64Array([id]),
}

async function invoke(pool, way, target, args, options) {
  if (target === 'stream') {
    const read = []
    for await (const value of pool.stream(target, args, options)) read.push(value)
    return read
  }
  if (way === 'task') return (await runAsync(pool.task(target, args, options))).value
  return pool[way](target, args, options)
}

async function call(pool, id, { target, way, payload, interruption }) {
  const value = payloads[payload](id)
  const controller = new AbortController()
  const options = { main: target === 'ask' ? { pair: (...pair) => pair } : undefined }
  if (payload === 'transfer') options.transfer = [value.buffer]
  if (interruption.startsWith('abort')) options.signal = controller.signal
  // A blocked owner cannot abort, so whatever never ends has a timeout.
  if (interruption === 'timeout' || target === 'spin' || target === 'untilCancelled')
    options.timeout = 1

  const outcome = invoke(pool, way, target, [id, value], options)
  if (interruption === 'abortNow') controller.abort(id)
  if (interruption === 'abortSoon') setImmediate(() => controller.abort(id))
  let result
  try {
    result = await outcome
  } catch (error) {
    if (options.signal?.aborted && error === id) return count('aborted')
    if (target === 'fail' && error.id === id) return count('threw')
    const code = error.code?.replace('ERR_WAKEPOOL_', '')
    const mayDie = target === 'exit' || target === 'crash' || pool.shared
    const expected = {
      TIMEOUT: options.timeout,
      WORKER_DIED: mayDie,
      CLOSED: pool.closing,
      QUEUE_FULL: pool.bounded && starts[id] === 0,
    }
    if (!expected[code]) throw new Error(`Call ${id} of ${target} failed wrongly`, { cause: error })
    return count(code)
  }
  assert.deepEqual(result, [id, payloads[payload](id)])
  assert.equal(starts[id], 1)
  count('returned')
}

/** One pool's life. It is closed while its last calls are in flight. */
async function life(first) {
  const [{ force, ...options }] = await sample(poolPlan, 1, first)
  const plans = await sample(callPlan, Math.min(CALLS_PER_POOL, total - first), first)
  const module = new URL('./soak-work.mjs', import.meta.url)
  const pool = new ThreadPool({ ...options, module, grace: 20, workerData: { starts } })
  pool.bounded = options.maxQueue < Infinity
  // Only a thread that runs several calls can take a bystander with it.
  pool.shared = options.concurrency > 1
  let next = 0
  async function lane() {
    while (next < plans.length) {
      const index = next++
      if (index === plans.length - 10) pool.closing = pool.close({ force })
      await call(pool, first + index, plans[index])
      if (pool.bounded) await new Promise(setImmediate)
    }
  }
  await Promise.all(Array.from({ length: LANES }, lane))
  await pool.close()
  const { completed, failed, cancelled, refused } = pool.stats()
  assert.equal(completed + failed + cancelled + refused, plans.length)
}

const began = performance.now()
let early
for (let first = 0; first < total; first += CALLS_PER_POOL) {
  await life(first)
  if (first >= total / 5) early ??= await usage()
}
const late = await usage()
early ??= late

assert(
  starts.every((times) => times <= 1),
  'A call ran twice',
)
assert.equal(
  Object.values(outcomes).reduce((sum, each) => sum + each, 0),
  total,
)
console.log(
  `${total} calls, seed ${seed}, Node ${process.version}, ${((performance.now() - began) / 1e3).toFixed(0)} s`,
)
console.table(outcomes)
console.table({ 'after a fifth': early, 'at the end': late })
assert.deepEqual([late.threads, late.descriptors], [early.threads, early.descriptors])
assert(late.heap - early.heap < 4e6, 'The heap grew')
assert(late.rss - early.rss < 80e6, 'The resident memory grew')
