// Usage: node bench/pool/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of an item, and its CPU time in microseconds.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { inTurns, print, request } from '../request.mjs'
import loads from './loads.mjs'
import { cpuTime, longestStall, time, timeWhileBusy, weigh } from './meters.mjs'
import rows from './rows.mjs'

const METERS = { busy: timeWhileBusy, stall: longestStall, paced: cpuTime, memory: weigh }

const { row, library: name, threads, concurrency, scale } = request(rows)
const library = row.againstItself ? 'wakepool' : name
const plain = row.againstItself && name !== 'wakepool'
const settings = {
  threads,
  concurrency,
  moving: row.moving,
  actor: row.actor && name !== 'run',
  options: plain ? {} : row.options,
}

function firstResult() {
  const script = fileURLToPath(new URL('first-result.mjs', import.meta.url))
  const args = [script, library, JSON.stringify(settings)]
  return inTurns(() => JSON.parse(execFileSync(process.execPath, args)))
}

async function measure() {
  if (row.id === 'start') return firstResult()
  const pool = (await import(`./libraries/${library}.mjs`)).open(settings)
  const giveUp = () => assert.fail(`Calls are stuck. ${JSON.stringify(pool.stats?.() ?? {})}`)
  setTimeout(giveUp, 60_000 + 1000 * scale).unref()
  const load = await loads[plain ? row.plain : row.load](pool, scale)
  return (METERS[row.id] ?? time)(load, pool, { scale, threads })
}

print(await measure())
