// Each row's load. Given a pool and the scale, it makes `batch`, which does some calls and gives
// their results, and `expected(index)`. `items` is how many of the row's units one call counts for.

import { setTimeout } from 'node:timers/promises'
import * as data from './data.mjs'
import * as work from './work.mjs'

const THOUSANDS = 2000
const CHURN_STEPS_A_MICROSECOND = 1050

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

const smallRecords = (drive, method) => (pool, scale) => {
  const records = data.list(THOUSANDS * scale, data.record)
  return {
    batch: () => drive(records.length, (i) => pool[method]('echo', records[i])),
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

const real = (job, read) => (pool, scale) => {
  const { name } = job
  const files = read()
  return {
    batch: () => together(files.length * scale, (i) => pool.run(name, files[i % files.length])),
    expected: (i) => structuredClone(job(files[i % files.length])),
  }
}

const scriptBytes = () => data.scripts().map((text) => new TextEncoder().encode(text))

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
  sync: tiny((pool, n) => blocking(n / 4, (i) => pool.runSync('increment', i))),
  record: smallRecords(together, 'run'),
  records: echoed(data.records, 16),
  tree: echoed(data.tree, 16),
  maps: echoed(data.maps, 16),
  dates: echoed(data.dates, 16),
  instances: echoed(data.instances, 16),
  unicode: echoed(data.unicode, 16),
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
  timeout: tiny((pool, n) => together(n, (i) => pool.runWithTimeout('increment', i, 60_000))),
  throw: (pool, scale) => ({
    batch: () => together(1000 * scale, (i) => pool.run('fail', i).catch((error) => error.message)),
    expected: (i) => `Call ${i} failed`,
  }),
  paced: tiny((pool) =>
    inTurn(100, async (i) => (await Promise.all([pool.run('increment', i), setTimeout(1)]))[0]),
  ),
  memory: burst,
  'sync-record': smallRecords(blocking, 'runSync'),
  'crowded-burst': burst,
  'crowded-serial': serial,
  parse: real(work.parse, data.scripts),
  render: real(work.render, data.readmes),
  hash: real(work.hash, scriptBytes),
  compress: real(work.compress, scriptBytes),
  task: tiny((pool, n) => pool.runAsTasks('increment', Array(n).keys())),
  map: tiny((pool, n) => collect(pool.map('increment', Array(n).keys()))),
  stream: tiny((pool, n) => collect(pool.stream('countTo', n))),
  actor: burst,
  'actor-record': smallRecords(together, 'run'),
}
