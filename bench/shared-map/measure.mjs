// Usage: node bench/shared-map/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of a read, and its CPU time in microseconds.

import assert from 'node:assert/strict'
import { SharedMap, ThreadPool } from 'wakepool'
import { list, record } from '../pool/data.mjs'
import { inTurns, print } from '../request.mjs'
import { idAt, keyOf, read } from './work.mjs'

const READS = 50_000
const WARM_UP_ROUNDS = 20

const [row, library, scale = '1'] = process.argv.slice(2)
const size = 1e6 * Number(scale)

function sum(first, idOf) {
  let total = 0
  for (let i = first; i < first + READS; i++) total += idOf(i)
  return total
}

/** Gives a function that makes the reads from `first` on, and returns the sum of their ids. */
function prepare() {
  if (library === 'structuredClone') {
    // The yardstick is spared the look-up, and clones a record that is in the cache.
    const one = record(0)
    return (first) => sum(first, (i) => structuredClone(one).id + idAt(i, size))
  }
  const map = library === 'Map' ? new Map() : new SharedMap()
  for (let id = 0; id < size; id++) map.set(keyOf(id), record(id))
  assert.deepEqual(map.get(keyOf(7)), record(7))
  if (row !== 'readers') {
    // Making a key is not part of `get`.
    const keys = list(size, (i) => keyOf(idAt(i, size)))
    const get = library === 'Map' ? (key) => structuredClone(map.get(key)) : (key) => map.get(key)
    return (first) => sum(first, (i) => get(keys[i]).id)
  }
  if (library === 'one-thread') return (first) => read(map, first, READS)
  const pool = new ThreadPool({ module: new URL('./work.mjs', import.meta.url), threads: 2 })
  const half = READS / 2
  return async (first) => {
    const [a, b] = await Promise.all(
      list(2, (i) => pool.run('read', [map, first + i * half, half])),
    )
    return a + b
  }
}

const run = prepare()
let first = 0

async function time() {
  const [cpu, start] = [process.cpuUsage(), performance.now()]
  const total = await run(first)
  const [ms, { user, system }] = [performance.now() - start, process.cpuUsage(cpu)]
  assert.equal(
    total,
    sum(first, (i) => idAt(i, size)),
  )
  first = (first + READS) % size
  return { cost: (ms * 1e3) / READS, cpu: (user + system) / READS }
}

for (let round = 0; round < WARM_UP_ROUNDS; round++) await time()
print(await inTurns(time))
