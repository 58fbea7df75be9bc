// One request never sees the AsyncLocalStorage context of another.

import { describe, expect, test } from 'vitest'
import { mapInTwoRequests, readStore, storage } from './fixtures/contexts.mjs'
import { actorWays, collect, everyWay, kinds, makeActor, makePool, without } from './helpers'

const [ARRIVED, GATE] = [0, 1]
const main = { answer: () => 42 }

describe.each([
  ['synchronous', false],
  ['async', true],
])('%s items stay in the context of their map', (_, isAsync) => {
  const own = [['first'], ['second']]

  test.each([{}, { maxQueue: 10 }])('with %j', async (options) => {
    expect(await mapInTwoRequests(makePool(options), isAsync)).toEqual(own)
  })

  test('on a pool inside a thread', async () => {
    expect(await makePool().run('withInnerPool', ['mapInTwoRequests', isAsync])).toEqual(own)
  })
})

test.each([
  ['a break', (results) => results.return()],
  ['an abort', (results, controller) => (controller.abort(), collect(results).catch(() => {}))],
])('items are read, and closed by %s, in the context that made the map', async (_, end) => {
  const [seen, closed, controller] = [new Set(), Promise.withResolvers(), new AbortController()]
  function* items() {
    try {
      for (;;) yield seen.add(readStore()).size
    } finally {
      closed.resolve(readStore())
    }
  }
  const { signal } = controller
  const results = storage.run('maker', () => makePool().map('echo', items(), { signal }))
  await storage.run('reader', async () => {
    await results.next()
    await end(results, controller)
  })
  expect([...seen, await closed.promise]).toEqual(['maker', 'maker'])
})

/** Queues both calls behind a third, so that the thread runs them back to back. */
async function storeAfter(pool, first, call) {
  pool.run('hold', [ARRIVED, GATE])
  await pool.reaches(ARRIVED)
  const calls = [first(), call(pool, 'readStore')]
  await new Promise(setImmediate)
  pool.open(GATE)
  return (await Promise.all(calls))[1]
}

describe.each([
  ['enter', 1],
  ['askSyncInside', 1],
  ['askInside', 2],
])('the store of %s', (target, concurrency) => {
  const first = (pool) => () => pool.run(target, [], { main })

  test.each(without(everyWay, 'runSync'))("is hidden from a pool's next %s", async (_, call) => {
    const pool = makePool({ concurrency })
    expect(await storeAfter(pool, first(pool), call)).toBe('none')
  })

  test("is hidden from an actor's next call", async () => {
    const actor = makeActor()
    expect(await storeAfter(actor, first(actor), actorWays[0][1])).toBe('none')
  })

  test.each(kinds)('is hidden from the next runSync on %s', async (_, make) => {
    const pool = make({ concurrency })
    await pool.ready()
    const before = first(pool)()
    expect(await actorWays[1][1](pool, 'readStore')).toBe('none')
    await before
  })
})

test("an item's store is hidden from the next item", async () => {
  const items = Array.from({ length: 2000 }, (_, n) => [n % 2 ? 'readStore' : 'enter'])
  const results = await collect(makePool().map('apply', items))
  expect(new Set(results)).toEqual(new Set([undefined, 'none']))
})

test('a paused stream does not go on in the context of a later call', async () => {
  const pool = makePool()
  const stores = pool.stream('yieldStores', [5000])
  const seen = new Set()
  for await (const store of stores) {
    seen.add(store)
    await pool.run('enter')
  }
  expect([...seen]).toEqual(['none'])
})

test('a task does not wake in the context of a later call', async () => {
  const pool = makePool({ concurrency: 2 })
  const [store] = await Promise.all([pool.run('readStoreAfterSleep'), pool.run('enterInGenerator')])
  expect(store).toBe('none')
})
