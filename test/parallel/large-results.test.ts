import { setImmediate as turn } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { describe, expect, test } from 'vitest'
import { rows } from './fixtures/items.mjs'
import { ARRIVED, code, collect, expectWhileBlocked, FREE, GATE, LIMIT, makeActor } from './helpers'
import { makePool } from './helpers'

const TOTAL = 200_000
const expected = rows(TOTAL)
const isWhole = (result) => isDeepStrictEqual(result, expected)

/** Makes a call, and blocks until its large result has been sent, so that only decoding is left. */
async function send(pool, call = () => pool.run('rows', [TOTAL])) {
  await pool.ready()
  pool.run('hold', [ARRIVED, GATE])
  const result = call(pool)
  await turn()
  const later = pool.run('bump', [FREE])
  later.catch(() => {})
  pool.open(GATE)
  expectWhileBlocked(pool, FREE)
  return { result, later }
}

test.each([
  ["a pool's result", makePool, (pool) => pool.run('rows', [TOTAL])],
  ["an actor's result", makeActor, (actor) => actor.run('rows', [TOTAL])],
  ["a map's result", makePool, async (pool) => (await collect(pool.map('rows', [TOTAL])))[0]],
  [
    'a yielded value',
    makePool,
    async (pool) => (await collect(pool.stream('yieldResult', [['rows', TOTAL]])))[0],
  ],
])('the event loop turns while %s is decoded', async (_, make, call) => {
  const { result } = await send(make({ concurrency: 1 }), call)
  let [turns, value] = [0, undefined]
  for (result.then((it) => (value = it)); value === undefined; turns++) await turn()
  expect(turns).toBeGreaterThan(4)
  expect(isWhole(value)).toBe(true)
})

test("the pool's later results wait behind a large one", async () => {
  const { result, later } = await send(makePool())
  expect(await Promise.race([later.then(() => 'later'), result.then(() => 'large')])).toBe('large')
})

test('objects that appear twice, and cycles, hold across slices', async () => {
  const all = await makePool().run('tangle', [TOTAL / 2])
  expect(all.byId.size).toBe(TOTAL / 2)
  expect(all.rows.every((row) => row.all === all && all.byId.get(row.id) === row)).toBe(true)
})

test('a blocked caller decodes it in one go', () => {
  expect(isWhole(makePool().runSync('rows', [TOTAL], LIMIT))).toBe(true)
})

describe('between two slices', () => {
  async function startDecoding(pool, call?) {
    const { result } = await send(pool, call)
    await turn()
    await turn()
    return { result }
  }

  test('blocking calls on this pool and another get their own results', async () => {
    const [pool, other] = [makePool(), makePool()]
    await other.ready()
    const { result } = await startDecoding(pool)
    expect(other.runSync('rows', [3], LIMIT)).toEqual(rows(3))
    expect(pool.runSync('echo', [{ own: 'text' }], LIMIT)).toEqual({ own: 'text' })
    expect(isWhole(await result)).toBe(true)
  })

  test("a close waits for the result, and the thread's end does not spoil it", async () => {
    const pool = makePool()
    let whole
    ;(await startDecoding(pool)).result.then((result) => (whole = isWhole(result)))
    await pool.close()
    expect(whole).toBe(true)
  })

  test('a forced close gives CLOSED, or the whole result', async () => {
    const pool = makePool()
    const { result } = await startDecoding(pool)
    const outcome = result.then(isWhole, (error) => error.code)
    await pool.close({ force: true })
    expect(await outcome).toBeOneOf([true, code('CLOSED').code])
  })

  test('an abort gives its reason or the whole result, and later results still come', async () => {
    const [pool, controller] = [makePool(), new AbortController()]
    const { signal } = controller
    const { result } = await startDecoding(pool, () => pool.run('rows', [TOTAL], { signal }))
    controller.abort('enough')
    expect(await result.then(isWhole, (reason) => reason)).toBeOneOf([true, 'enough'])
    expect(await pool.run('rows', [3])).toEqual(rows(3))
  })
})
