// Usage: node --expose-gc memory.mjs <case>. Prints one figure.

import { getHeapStatistics } from 'node:v8'
import { ThreadPool } from 'wakepool'

const pool = new ThreadPool({ module: new URL('./work.mjs', import.meta.url), threads: 1 })

const KEPT = 5000

/** It takes a few collections to free all that can be freed. */
function heapUsed() {
  for (let i = 0; i < 4; i++) globalThis.gc()
  return getHeapStatistics().used_heap_size
}

/** The bytes of heap that one string from each of many copies keeps. */
function keptBy(copy, unit, length) {
  const text = (i) => `${i}`.padEnd(length, unit)
  const value = Array.from({ length: 100 }, (_, i) => text(i))
  const kept = Array.from({ length: KEPT }, () => copy(value)[70])
  const before = heapUsed()
  kept.fill('')
  return (before - heapUsed()) / kept.length
}

const CASES = {
  /** The megabytes of buffers that are left after ever longer messages, with no turn of the loop. */
  scratch() {
    const numbers = Array.from({ length: 100_000 }, Math.random)
    for (let i = 0; i < 100; i++) {
      for (let j = 0; j < 3000; j++) numbers.push(j + 0.5)
      pool.runSync((array) => array.length, [numbers])
    }
    // The second collection waits for the first to free its buffers.
    globalThis.gc()
    globalThis.gc()
    return process.memoryUsage().arrayBuffers / 1e6
  },
  /** How many times as much memory a kept string takes as one from `structuredClone`. */
  string: (unit, length) =>
    keptBy((value) => pool.runSync('echo', [value]), unit, +length) /
    keptBy(structuredClone, unit, +length),
}

const [name, ...args] = process.argv.slice(2)
console.log(CASES[name](...args))
