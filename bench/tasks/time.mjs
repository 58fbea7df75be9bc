import assert from 'node:assert/strict'
import { median } from '../median.mjs'

const WARM_UP_MS = 200
const MEASURE_MS = 600

export function cpuMicros() {
  const { user, system } = process.cpuUsage()
  return user + system
}

/** The median cost and CPU time of an item, in microseconds. `work` must give `expected(count)`. */
export async function time(work, size, expected) {
  async function round(count) {
    const cpu = cpuMicros()
    const start = performance.now()
    assert.equal(await work(count), expected(count))
    return { cost: ((performance.now() - start) * 1e3) / count, cpu: (cpuMicros() - cpu) / count }
  }
  async function rounds(count, ms) {
    const end = performance.now() + ms
    const all = []
    do all.push(await round(count))
    while (performance.now() < end)
    return all
  }
  await rounds(Math.ceil(size / 20), WARM_UP_MS)
  const all = await rounds(size, MEASURE_MS)
  return { cost: median(all.map((one) => one.cost)), cpu: median(all.map((one) => one.cpu)) }
}
