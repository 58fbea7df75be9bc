// Usage: node bench/parallel/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of an item, and its CPU time in microseconds.

import assert from 'node:assert/strict'
import { inTurns, print, request } from '../request.mjs'
import { cold } from './cold.mjs'
import rows from './rows.mjs'

const WARM_UP_MS = 900

const { row, library, threads, concurrency, scale } = request(rows)
const here = (name) => new URL(name, import.meta.url).href

/** Gives a function that does the job once. */
async function prepare(job) {
  if (library === 'loop') return job.loop
  if (library === 'wakepool') {
    const { ThreadPool } = await import('wakepool')
    const pool = new ThreadPool({ module: here('targets.mjs') })
    return () => job.wakepool(pool)
  }
  const { open } = await import(`../pool/libraries/${library}.mjs`)
  const pool = open({ threads, concurrency, module: here('peer-targets.mjs') })
  return () => job.peer(pool, threads)
}

/** Does the job for about `ms`. A job that works in place has its input put back, off the clock. */
async function repeat(job, run, ms) {
  let [elapsed, cpu, items, result] = [0, 0, 0]
  do {
    job.reset?.()
    const [before, start] = [process.cpuUsage(), performance.now()]
    result = await run()
    elapsed += performance.now() - start
    const { user, system } = process.cpuUsage(before)
    cpu += user + system
    items += job.items
  } while (elapsed < ms)
  const cost = (row.unit === 'ms' ? elapsed : elapsed * 1e3) / items
  return { cost, cpu: cpu / items, result: job.output?.slice() ?? result }
}

async function warm() {
  const job = (await import('./jobs.mjs')).default[row.id](scale)
  assert(job.items > 0, 'The job has no input')
  const run = await prepare(job)
  // The first time waits for threads to start.
  await repeat(job, run, 0)
  await repeat(job, run, WARM_UP_MS)
  const { cost, cpu, result } = await inTurns((ms) => repeat(job, run, ms))
  assert.deepEqual(result, (await repeat(job, job.loop, 0)).result)
  return { cost, cpu }
}

print(row.id === 'cold' ? await cold(library, { threads, concurrency }) : await warm())
