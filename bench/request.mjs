// How a measuring process reads its command line, and answers.

import assert from 'node:assert/strict'
import { once } from 'node:events'

/** What a process prints as it waits for its turn, which comes as a line of input. */
export const READY = 'ready'
const TURNS = 10
const TURN_MS = 40

/** A variant is `library:threads`, and piscina's third number is its concurrentTasksPerWorker. */
export function request(rows) {
  const [id, variant, size = '1'] = process.argv.slice(2)
  const row = rows.find((one) => one.id === id)
  assert(row, `The row must be one of: ${rows.map((one) => one.id)}`)
  const variants = [
    'wakepool',
    ...row.peers,
    ...(row.others ?? []),
    ...(row.limit ? [row.limit] : []),
  ]
  assert(variants.includes(variant), `The library must be one of: ${variants}`)
  const scale = Number(size)
  assert(Number.isInteger(scale) && scale > 0, 'The scale must be a whole number above 0')
  const [library, ...numbers] = variant.split(':')
  const [threads, concurrency] = numbers.map(Number)
  return { row, library, threads, concurrency, scale }
}

async function awaitTurn() {
  if (!process.argv.includes('--turns')) return
  process.stdout.write(`${READY}\n`)
  await once(process.stdin, 'data')
}

/**
 * Calls `time(ms)` in each of this process's turns. Gives the means of the `cost` and `cpu` that it
 * returned, with the rest of what it returned last.
 */
export async function inTurns(time, { ms = TURN_MS, turns = TURNS } = {}) {
  let [cost, cpu, last] = [0, 0]
  for (let turn = 0; turn < turns; turn++) {
    await awaitTurn()
    last = await time(ms)
    cost += last.cost / turns
    cpu += last.cpu / turns
  }
  await awaitTurn()
  return { ...last, cost, cpu }
}

export const print = (figures) =>
  process.stdout.write(`${JSON.stringify(figures)}\n`, () => process.exit())
