// Usage: node bench/pool/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of an item, and its CPU time in microseconds.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { median } from '../median.mjs'
import loads from './loads.mjs'
import { cpuTime, time, untilQuiet, weigh } from './meters.mjs'
import rows from './rows.mjs'

const [id, variant, size = '1'] = process.argv.slice(2)
const row = rows.find((one) => one.id === id)
assert(row, `The row must be one of: ${rows.map((one) => one.id)}`)
assert(['wakepool', ...row.peers].includes(variant), `The library must be wakepool or ${row.peers}`)
const scale = Number(size)
assert(Number.isInteger(scale) && scale > 0, 'The scale must be a whole number above 0')

const [name, ...numbers] = variant.split(':')
const [threads = row.threads, concurrency] = numbers.map(Number)
// The peer called "run" is wakepool, doing the same work through `run`.
const library = name === 'run' ? 'wakepool' : name
const loadId = name !== 'run' ? id : id === 'actor-record' ? 'record' : 'burst'
// With `moving`, the adapter is also the threads' module, since each library has its own way to
// transfer a result.
const settings = {
  threads,
  concurrency,
  moving: id === 'transfer',
  actor: loadId.startsWith('actor'),
}

function firstResult() {
  const script = fileURLToPath(new URL('first-result.mjs', import.meta.url))
  const args = [script, library, JSON.stringify(settings)]
  const runs = Array.from({ length: 5 }, () => JSON.parse(execFileSync(process.execPath, args)))
  return { cost: median(runs.map((run) => run.cost)), cpu: median(runs.map((run) => run.cpu)) }
}

async function measure() {
  if (id === 'start') return firstResult()
  const pool = (await import(`./libraries/${library}.mjs`)).open(settings)
  const giveUp = () => assert.fail(`Calls are stuck. ${JSON.stringify(pool.stats?.() ?? {})}`)
  setTimeout(giveUp, 15_000 + 1000 * scale).unref()
  // With many threads, the last would otherwise still be starting when the clock does.
  if (row.threads) await Promise.all([pool.ready?.(), untilQuiet()])
  const meter = { paced: cpuTime, memory: weigh }[id] ?? time
  return meter(loads[loadId](pool, scale), pool, { scale, threads })
}

process.stdout.write(`${JSON.stringify(await measure())}\n`, () => process.exit())
