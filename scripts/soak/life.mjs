// One pool's life. It is closed while its last calls are in flight.

import assert from 'node:assert/strict'
import { ThreadPool } from 'wakepool'
import { call } from './calls.mjs'
import { isForced } from './judge.mjs'
import { map } from './maps.mjs'
import { Output } from './output.mjs'
import { request } from './request.mjs'
import { upkeep } from './upkeep.mjs'
import { LINES } from './values.mjs'

const LANES = 50
const module = new URL('work.mjs', import.meta.url)
const relayModule = new URL('relay.mjs', import.meta.url)

/** Gives the name of each call's outcome. */
export async function live({ total, pool: plan, calls, maps }) {
  using output = new Output()
  const starts = new Uint8Array(new SharedArrayBuffer(total))
  const lastStarted = new Int32Array(new SharedArrayBuffer(4 * LINES))
  const awaitingTeardown = new Int32Array(new SharedArrayBuffer(4))
  const pool = new ThreadPool({
    ...plan.options,
    module,
    grace: plan.deaths ? 20 : Infinity,
    context: () => request.getStore(),
    teardown: 'tearDown',
    workerData: { starts, lastStarted, awaitingTeardown, file: output.file },
  })
  await using relays = new ThreadPool({ module: relayModule, threads: 1, concurrency: Infinity })
  const life = {
    plan,
    pool,
    relays,
    starts,
    output,
    awaitingTeardown,
    version: 1,
    closing: undefined,
  }
  await pool.setup('configure', [life.version])

  const outcomes = []
  let upkept
  const waiting = calls.values()
  async function callLane() {
    for (const each of waiting) {
      if (each === calls[calls.length >> 1]) {
        upkept = Promise.all(plan.upkeep.map((name) => upkeep[name](life)))
      }
      if (each === calls.at(-10)) life.closing = pool.close(plan.close)
      outcomes.push(await call(life, each))
      if (plan.options.maxQueue < Infinity) await new Promise(setImmediate)
    }
  }
  const waitingMaps = maps.values()
  async function mapLane() {
    for (const each of waitingMaps) outcomes.push(...(await map(life, each)))
  }
  await Promise.all([...Array.from({ length: LANES }, callLane), mapLane(), mapLane()])
  await Promise.all([life.closing ?? pool.close(), upkept])

  checkEnd(life, calls.length)
  return outcomes
}

function checkEnd({ plan, pool, starts, output, awaitingTeardown }, calls) {
  assert.equal(
    starts.findIndex((times) => times > 1),
    -1,
    'A call ran twice',
  )
  const { threads, queued, running, completed, failed, cancelled, refused } = pool.stats()
  assert.deepEqual({ threads, queued, running }, { threads: 0, queued: 0, running: 0 })
  // A map that ends early makes calls of only some of its items.
  const others = completed + failed + cancelled + refused - calls
  const most = starts.length - calls
  // Nested calls add to the totals, and a relay may die before it calls.
  if (!plan.fromThreads) assert(others >= 0 && others <= most, 'The totals miss or repeat a call')
  if (plan.deaths || isForced(plan.close)) return
  output.checkFile()
  assert.equal(awaitingTeardown[0], 0, 'A thread ended without its teardown')
}
