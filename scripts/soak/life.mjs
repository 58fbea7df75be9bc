// One pool's life. It is closed while its last calls are in flight.

import assert from 'node:assert/strict'
import { ThreadPool } from 'wakepool'
import { call } from './calls.mjs'
import { map } from './maps.mjs'
import { Output } from './output.mjs'

const LANES = 50
const module = new URL('work.mjs', import.meta.url)

/** Gives the name of each call's outcome. */
export async function live({ total, pool: plan, calls, maps }) {
  using output = new Output()
  const starts = new Uint8Array(new SharedArrayBuffer(total))
  const pool = new ThreadPool({
    ...plan.options,
    module,
    grace: plan.deaths ? 20 : Infinity,
    workerData: { starts, file: output.file },
  })
  const life = { plan, pool, starts, output, closing: undefined }

  const outcomes = []
  const waiting = calls.values()
  async function callLane() {
    for (const each of waiting) {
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
  await (life.closing ?? pool.close())

  checkEnd(life, calls.length)
  return outcomes
}

function checkEnd({ plan, pool, starts, output }, calls) {
  assert.equal(
    starts.findIndex((times) => times > 1),
    -1,
    'A call ran twice',
  )
  const { threads, queued, running, completed, failed, cancelled, refused } = pool.stats()
  assert.deepEqual({ threads, queued, running }, { threads: 0, queued: 0, running: 0 })
  // A map that ends early makes calls of only some of its items.
  const items = completed + failed + cancelled + refused - calls
  assert(items >= 0 && items <= starts.length - calls, 'The totals miss or repeat a call')
  if (!plan.deaths && !plan.close.force) output.checkFile()
}
