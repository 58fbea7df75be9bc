// Usage: node bench/tasks/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of an item, and its CPU time in microseconds.

import assert from 'node:assert/strict'
import { setImmediate } from 'node:timers/promises'
import v8 from 'node:v8'
import vm from 'node:vm'
import rows from './rows.mjs'
import { cpuMicros, time } from './time.mjs'

/** Items in one round, at scale 1. */
const SIZES = { suspend: 1e5, spawn: 1e5, closures: 1e5, channels: 2e4, memory: 5e4 }
/** Effection would take many seconds and gigabytes over these. Fewer cost it less each. */
const EFFECTION_SIZES = { spawn: 4e3, closures: 4e3, memory: 1e4 }

/** Bytes in use on V8's heap after a collection, and bytes resident outside it. */
async function bytesInUse(gc) {
  for (let i = 0; i < 2; i++) await setImmediate(gc())
  const heap = v8.getHeapStatistics()
  return { heap: heap.used_heap_size, native: process.memoryUsage.rss() - heap.total_physical_size }
}

async function weigh(work, size) {
  v8.setFlagsFromString('--expose-gc')
  const gc = vm.runInNewContext('gc')
  async function suspendTasks(count) {
    let started = 0
    work(count, () => started++)
    while (started < count) await setImmediate()
  }
  await suspendTasks(1000)
  const before = await bytesInUse(gc)
  const cpuBefore = cpuMicros()
  await suspendTasks(size)
  const cpu = (cpuMicros() - cpuBefore) / size
  const after = await bytesInUse(gc)
  const bytes = after.heap - before.heap + Math.max(0, after.native - before.native)
  return { cost: bytes / size, cpu }
}

const [id, library, scale = '1'] = process.argv.slice(2)
const row = rows.find((one) => one.id === id)
assert(row, `The row must be one of: ${rows.map((one) => one.id)}`)
assert(['wakepool', ...row.peers].includes(library), `The library must be wakepool or ${row.peers}`)
const sizes = library === 'effection' ? { ...SIZES, ...EFFECTION_SIZES } : SIZES
const size = Math.round(sizes[id] * Number(scale))
assert(size > 0, 'The scale must be a positive number')

const work = (await import(`./${library}.mjs`))[id]
const sum = (count) => (count * (count - 1)) / 2
const result = id === 'memory' ? await weigh(work, size) : await time(work, size, sum)

// The tasks that were weighed are still asleep.
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit())
