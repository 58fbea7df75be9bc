// Usage: node bench/explore/measure.mjs <row> <library> <scale>
// Prints one line of JSON: microseconds a schedule, or the mean runs to the first failure, and the
// CPU time in microseconds of that schedule or that whole search.

import assert from 'node:assert/strict'
import rows from './rows.mjs'

/** Schedules in one round, and seeds in all, at scale 1. */
const RUNS = 1000
const SEEDS = 300
const WARM_UP_MS = 300
const MEASURE_MS = 600

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

function cpuMicros() {
  const { user, system } = process.cpuUsage()
  return user + system
}

/** Each round is a whole search of the mended program, set-up included. */
async function time(search, program, runs) {
  let seed = 0
  async function rounds(ms) {
    const all = []
    for (const end = performance.now() + ms; performance.now() < end;) {
      const cpu = cpuMicros()
      const start = performance.now()
      const result = await search((sim) => program(sim, true), runs, seed++, false)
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

async function find(search, program, seeds) {
  const cpu = cpuMicros()
  let total = 0
  for (let seed = 0; seed < seeds; seed++) {
    const { runs, failed } = await search((sim) => program(sim, false), RUNS, seed, true)
    assert(failed, `Seed ${seed} found nothing`)
    total += runs
  }
  return { cost: total / seeds, cpu: (cpuMicros() - cpu) / seeds }
}

const [id, library, scale = '1'] = process.argv.slice(2)
const row = rows.find((one) => one.id === id)
assert(row, `The row must be one of: ${rows.map((one) => one.id)}`)
assert(['wakepool', ...row.peers].includes(library), `The library must be wakepool or ${row.peers}`)
assert(Number(scale) > 0, 'The scale must be a positive number')

const program = (await import('../../test/testing/programs.mjs'))[row.program]
const { search } = await import(`./${library}.mjs`)
const [measure, size] = row.unit === 'runs' ? [find, SEEDS] : [time, RUNS]
console.log(JSON.stringify(await measure(search, program, Math.ceil(size * scale))))
