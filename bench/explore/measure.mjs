// Usage: node bench/explore/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the row's cost, and the CPU time in microseconds of one schedule, or of
// one search that fails.

import assert from 'node:assert/strict'
import { median } from '../median.mjs'
import rows from './rows.mjs'

/** Schedules in one round, and seeds in all, at scale 1. */
const RUNS = 1000
const SEEDS = 300
const WARM_UP_MS = 300
const MEASURE_MS = 600

/** Spread over 31 bits, since some generators begin alike from seeds that are close. */
const seedAt = (index) => Math.imul(index + 1, 0x9e3779b1) >>> 1

function cpuMicros() {
  const { user, system } = process.cpuUsage()
  return user + system
}

/** Each round is a whole search of the mended program, set-up included. */
async function time(search, program, runs) {
  let index = 0
  async function rounds(ms) {
    const all = []
    for (const end = performance.now() + ms; performance.now() < end;) {
      const cpu = cpuMicros()
      const start = performance.now()
      const result = await search((sim) => program(sim, true), runs, seedAt(index++), false)
      all.push({
        cost: ((performance.now() - start) * 1e3) / runs,
        cpu: (cpuMicros() - cpu) / runs,
      })
      assert.deepEqual(result, { runs, failed: false })
    }
    return all
  }
  await rounds(WARM_UP_MS)
  const all = await rounds(MEASURE_MS)
  return { cost: median(all.map((one) => one.cost)), cpu: median(all.map((one) => one.cpu)) }
}

/** Each search ends in a report. wakepool shrinks and replays its schedule first, and fast-check does not. */
async function find(search, program, seeds, unit) {
  async function searches(from) {
    let total = 0
    for (let index = from; index < from + seeds; index++) {
      const { runs, failed } = await search((sim) => program(sim, false), RUNS, seedAt(index), true)
      assert(failed, `Seed ${seedAt(index)} found nothing`)
      total += runs
    }
    return total
  }
  await searches(seeds)
  const cpu = cpuMicros()
  const start = performance.now()
  const runs = await searches(0)
  const micros = (performance.now() - start) * 1e3
  return { cost: (unit === 'runs' ? runs : micros) / seeds, cpu: (cpuMicros() - cpu) / seeds }
}

const [id, library, scale = '1'] = process.argv.slice(2)
const row = rows.find((one) => one.id === id)
assert(row, `The row must be one of: ${rows.map((one) => one.id)}`)
assert(['wakepool', ...row.peers].includes(library), `The library must be wakepool or ${row.peers}`)
assert(Number(scale) > 0, 'The scale must be a positive number')

const program = (await import('../../test/testing/programs.mjs'))[row.program]
const { search } = await import(`./${library}.mjs`)
const [measure, size] = row.fails ? [find, SEEDS] : [time, row.runs ?? RUNS]
console.log(JSON.stringify(await measure(search, program, Math.ceil(size * scale), row.unit)))
