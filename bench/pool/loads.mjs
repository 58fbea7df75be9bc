// Each row's load. Given a pool and the scale, it makes `batch`, which does some calls and gives
// their results, and `expected(index)`. `items` is how many of the row's units one call counts for,
// and `gap` is the microseconds of the caller's own work before each, which are not the call's cost.

import assert from 'node:assert/strict'
import { setTimeout } from 'node:timers/promises'
import * as data from './data.mjs'
import { untilQuiet } from './meters.mjs'
import * as work from './work.mjs'

const THOUSANDS = 2000
const CHURN_STEPS_A_MICROSECOND = 1050
const GAP_MICROSECONDS = 200
const PRIORITIES = ['high', 'normal', 'low']

function together(count, call) {
  const calls = []
  for (let i = 0; i < count; i++) calls.push(call(i))
  return Promise.all(calls)
}

async function inTurn(count, call) {
  const results = []
  for (let i = 0; i < count; i++) results.push(await call(i))
  return results
}

function blocking(count, call) {
  const results = []
  for (let i = 0; i < count; i++) results.push(call(i))
  return results
}

async function collect(values) {
  const results = []
  for await (const value of values) results.push(value)
  return results
}

const tiny = (batch) => (pool, scale) => ({
  batch: () => batch(pool, THOUSANDS * scale),
  expected: work.increment,
})

const burst = tiny((pool, n) => together(n, (i) => pool.run('increment', i)))
const serial = tiny((pool, n) => inTurn(n / 4, (i) => pool.run('increment', i)))

const withEach = (optionsOf) => (pool, scale) => {
  let calls = 0
  const batch = (_, n) => together(n, (i) => pool.runWith('increment', i, optionsOf(calls++)))
  return tiny(batch)(pool, scale)
}

function withKeys(count) {
  return (pool, scale) => {
    const keys = data.list(count * scale, (i) => `user:${i}`)
    return withEach((i) => ({ key: keys[i % keys.length] }))(pool, scale)
  }
}

/** Keeps this thread computing, and its event loop still, until `done()`. */
function computeUntil(done) {
  while (!done()) work.churn(50)
}

async function spaced(pool, scale) {
  // At this row's own pace, the warm-up would be over before the compiler had started.
  for (let i = 0; i < 8; i++) await serial(pool, scale).batch()
  function call(i) {
    const end = performance.now() + GAP_MICROSECONDS / 1000
    computeUntil(() => performance.now() >= end)
    return pool.run('increment', i)
  }
  return { batch: () => inTurn(100, call), expected: work.increment, gap: GAP_MICROSECONDS }
}

async function relay(actor, scale) {
  const pool = actor.another()
  const done = new Int32Array(new SharedArrayBuffer(4))
  const order = { actor: actor.handle, count: THOUSANDS * scale, rounds: 20, done }
  // Threads need the owner's event loop to start.
  await Promise.all([actor.ready(), pool.ready()])
  await pool.run('relay', order)
  function batch() {
    Atomics.store(done, 0, 0)
    const results = pool.run('relay', order)
    const end = performance.now() + 10_000
    computeUntil(() => Atomics.load(done, 0) === 1 || performance.now() > end)
    assert.equal(Atomics.load(done, 0), 1, 'The calls waited for the owner')
    return results
  }
  return { batch, expected: work.increment, items: order.rounds }
}

/** One in five of the others has been used, and has a thread. Starting them all takes too long. */
async function besideIdlePools(pool, scale) {
  const idle = data.list(200, pool.another)
  await together(idle.length / 5, (i) => idle[i * 5].run('increment', i))
  await untilQuiet()
  return { ...burst(pool, scale), idle }
}

function smallRecords(pool, scale) {
  const records = data.list(THOUSANDS * scale, data.record)
  return {
    batch: () => together(records.length, (i) => pool.run('echo', records[i])),
    expected: data.record,
  }
}

const echoed = (make, inFlight) => (pool, scale) => {
  const value = make(scale)
  const copy = structuredClone(value)
  return {
    batch: () => together(inFlight, () => pool.run('echo', value)),
    expected: () => copy,
    items: scale,
  }
}

const churning = (micros, count) => (pool, scale) => {
  const steps = micros * CHURN_STEPS_A_MICROSECOND
  const result = work.churn(steps)
  return {
    batch: () => together(count * scale, () => pool.run('churn', steps)),
    expected: () => result,
    alone: () => work.churn(steps),
  }
}

function transfer(pool, scale) {
  const original = data.bytes(scale)
  let buffers = data.list(8, () => original.slice())
  const send = (i) => pool.runMoving('echoMoving', buffers[i], [buffers[i].buffer])
  return {
    batch: async () => (buffers = await together(buffers.length, send)),
    expected: () => original,
    items: scale,
  }
}

function shared(pool, scale) {
  const cells = new Int32Array(new SharedArrayBuffer(4 * 500 * scale))
  cells.set(data.list(cells.length, work.increment))
  return {
    batch: () => together(cells.length, (index) => pool.run('readShared', { cells, index })),
    expected: work.increment,
  }
}

function withPort(pool, n) {
  const port = new MessageChannel().port1
  return pool.runMoving('closePort', { port, n }, [port])
}

export default {
  burst,
  serial,
  spaced,
  sync: tiny((pool, n) => blocking(n / 4, (i) => pool.runSync('increment', i))),
  record: smallRecords,
  records: echoed(data.records, 16),
  tree: echoed(data.tree, 16),
  maps: echoed(data.maps, 16),
  dates: echoed(data.dates, 16),
  instances: echoed(data.instances, 16),
  unicode: echoed(data.unicode, 16),
  latin1: echoed(data.latin1, 64),
  string: echoed(data.string, 64),
  bytes: echoed(data.bytes, 8),
  numbers: echoed(data.numbers, 8),
  transfer,
  shared,
  port: tiny((pool, n) => together(n / 10, (i) => withPort(pool, i))),
  'work-10us': churning(10, THOUSANDS),
  'work-1ms': churning(1000, 200),
  signal: tiny((pool, n) =>
    together(n, (i) => pool.runWithSignal('increment', i, new AbortController().signal)),
  ),
  timeout: withEach(() => ({ timeout: 60_000 })),
  throw: (pool, scale) => ({
    batch: () => together(1000 * scale, (i) => pool.run('fail', i).catch((error) => error.message)),
    expected: (i) => `Call ${i} failed`,
  }),
  paced: tiny((pool) =>
    inTurn(100, async (i) => (await Promise.all([pool.run('increment', i), setTimeout(1)]))[0]),
  ),
  memory: burst,
  stall: (pool) => ({ batch: (rows) => pool.run('table', rows), expected: work.tableRow }),
  task: tiny((pool, n) => pool.runAsTasks('increment', Array(n).keys())),
  map: tiny((pool, n) => collect(pool.map('increment', Array(n).keys()))),
  stream: tiny((pool, n) => collect(pool.stream('countTo', n))),
  relay,
  priority: withEach((i) => ({ priority: PRIORITIES[i % 3] })),
  key: withKeys(16),
  keys: withKeys(100_000),
  'idle-pools': besideIdlePools,
}
