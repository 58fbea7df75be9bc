// Runs one planned map.

import assert from 'node:assert/strict'
import { judgeFailure, judgeResult } from './judge.mjs'
import { request } from './request.mjs'
import { payloads } from './values.mjs'

function* read(items, store) {
  for (const plan of items) {
    assert.equal(request.getStore(), store, "A map's items were read in another context")
    yield { ...plan, value: payloads[plan.payload](plan.id) }
  }
}

async function* readAsync(items, store) {
  yield* read(items, store)
}

/** Gives the name of each item's outcome. */
export async function map(life, { items, options, isAsync, leavesEarly }) {
  const store = { version: life.version }
  const source = (isAsync ? readAsync : read)(items, store)
  const results = request.run(store, () =>
    life.pool.map('item', source, { ...options, settle: true }),
  )
  const outcomes = new Map()
  try {
    for await (const { item, status, value, reason } of results) {
      if (options.ordered) assert.equal(item.id, items[outcomes.size].id)
      assert(!outcomes.has(item.id), `Item ${item.id} came twice`)
      outcomes.set(
        item.id,
        status === 'fulfilled'
          ? judgeResult(life, item, value)
          : judgeFailure(life, item, reason, { late: life.closing }),
      )
      if (leavesEarly && outcomes.size === items.length / 2) break
    }
    assert.equal(outcomes.size, leavesEarly ? items.length / 2 : items.length)
  } catch (error) {
    if (!life.closing || error.code !== 'ERR_WAKEPOOL_CLOSED') throw error
  }
  return items.map(({ id }) => outcomes.get(id) ?? 'not read')
}
