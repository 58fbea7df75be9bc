// Usage: node bench/parallel/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of an item, and its CPU time in microseconds.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import { inTurns, print, request } from '../request.mjs'
import { repeat } from './repeat.mjs'
import rows from './rows.mjs'

/** While a pool keeps every core busy, V8's compiler gets little time. A loop leaves it more. */
const WARM_UP_MS = 2000
const LOOP_WARM_UP_MS = 600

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

/** Two threads that each run the plain loop on a job of their own. No pool could do better. */
async function twoLoops() {
  const workerData = { id: row.id, scale }
  const threads = [0, 1].map(() => new Worker(new URL(here('loop-thread.mjs')), { workerData }))
  async function time(ms) {
    threads.forEach((thread) => thread.postMessage(ms))
    const [[a], [b]] = await Promise.all(threads.map((thread) => once(thread, 'message')))
    return { cost: 1 / (1 / a + 1 / b), cpu: (a + b) / 2 }
  }
  await time(0)
  await time(LOOP_WARM_UP_MS)
  return inTurns(time)
}

async function warm() {
  const job = (await import('./jobs.mjs')).default[row.id](scale)
  assert(job.items > 0, 'The job has no input')
  const run = await prepare(job)
  // The first time waits for threads to start.
  await repeat(job, run, 0)
  await repeat(job, run, library === 'loop' ? LOOP_WARM_UP_MS : WARM_UP_MS)
  const { cost, cpu, result } = await inTurns((ms) => repeat(job, run, ms))
  assert.deepEqual(result, (await repeat(job, job.loop, 0)).result)
  return { cost, cpu }
}

if (row.id === 'cold') {
  const args = [fileURLToPath(here('cold.mjs')), library, JSON.stringify({ threads, concurrency })]
  print(await inTurns(() => JSON.parse(execFileSync(process.execPath, args)), { turns: 2 }))
} else {
  const { cost, cpu } = await (library === row.limit ? twoLoops() : warm())
  print({ cost: row.unit === 'ms' ? cost / 1e3 : cost, cpu })
}
