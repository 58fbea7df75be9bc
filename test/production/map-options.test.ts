import { describe, expect, test } from 'vitest'
import {
  ARRIVED,
  atRest,
  collect,
  COUNT,
  failureOf,
  GATE,
  makePool,
  range,
  reasonOf,
} from './helpers'

describe('args', () => {
  test('follow the item, as they were when map was called', async () => {
    const args = [{ version: 1 }, 'last']
    const results = makePool().map('listArguments', ['a', 'b'], { args })
    args[0].version = 2
    args.pop()
    expect(await collect(results)).toEqual(['a', 'b'].map((item) => [item, { version: 1 }, 'last']))
  })

  test('cross to each thread once, and its items share them', async () => {
    const args = [{ items: 0 }]
    const results = await collect(makePool({ threads: 2 }).map('countIn', range(5000), { args }))
    for (const counts of Map.groupBy(results, ([thread]) => thread).values()) {
      const sorted = counts.map(([, count]) => count - 1).sort((a, b) => a - b)
      expect(sorted).toEqual(range(counts.length))
    }
  })

  test('are not shared between maps', async () => {
    const [pool, args] = [makePool(), [{ items: 0 }]]
    const last = async () => (await collect(pool.map('countIn', range(50), { args }))).at(-1)[1]
    expect([...(await Promise.all([last(), last()])), await last()]).toEqual([50, 50, 50])
  })

  test('reach a thread that replaces another, with shared memory and host objects', async () => {
    const [pool, counts] = [makePool(), new Int32Array(new SharedArrayBuffer(4))]
    const target = (item, counts, blob) =>
      item === 'exit' ? process.exit() : [Atomics.add(counts, 0, 1), blob.size]
    const options = { args: [counts, new Blob(['abc'])], settle: true }
    const results = await collect(pool.map(target, [1, 'exit', 2], options))
    expect(results.map(({ value }) => value)).toEqual([[0, 3], undefined, [1, 3]])
  })

  test('that cannot be sent fail the map', async () => {
    const error = await failureOf(() => makePool().map('echo', [1], { args: [() => {}] }))
    expect(error.name).toBe('DataCloneError')
  })
})

test("key gives each item's thread, and keeps a key's items in order", async () => {
  const pool = makePool({ threads: 3 })
  const threads = await Promise.all(range(3).map((key) => pool.run('id', [], { key })))
  const results = await collect(pool.map('ticketAndId', range(3000), { key: (n) => n % 3 }))
  expect(results.map(([, thread]) => thread)).toEqual(range(3000).map((n) => threads[n % 3]))
  expect(results.slice(3).every(([ticket], n) => ticket > results[n][0])).toBe(true)
})

test("an item that waits for its key's thread holds up no other item", async () => {
  const pool = makePool({ threads: 2 })
  const items = [['hold', ARRIVED, GATE], ['id'], ['bump', GATE]]
  const key = ([name]) => (name === 'bump' ? 1 : 0)
  expect(await collect(pool.map('apply', items, { key }))).toHaveLength(3)
})

test("transfer moves each item's buffers", async () => {
  const items = range(100).map((n) => Uint8Array.of(n))
  const results = makePool().map((bytes) => bytes[0], items, { transfer: (item) => [item.buffer] })
  expect(await collect(results)).toEqual(range(100))
  expect(items.every(({ buffer }) => buffer.detached)).toBe(true)
})

test.each([
  ['key', 0],
  ['transfer', []],
])('a %s function that throws fails its item', async (option, value) => {
  const failure = new Error('no option')
  const choose = (n) => {
    if (n === 2) throw failure
    return value
  }
  const read = []
  const results = makePool().map('echo', range(5), { [option]: choose })
  expect([await reasonOf(collect(results, read)), read]).toEqual([failure, [0, 1]])
})

test('main serves every item', async () => {
  const options = { main: { double: (n) => 2 * n } }
  const items = range(200).map((n) => [n % 2 ? 'askMain' : 'askMainSync', 'double', [n]])
  const results = await collect(makePool({ threads: 2 }).map('apply', items, options))
  expect(results).toEqual(range(200).map((n) => 2 * n))
})

describe.each([true, false])('with ordered: %s', (ordered) => {
  test.each([
    [1, 1],
    [10, 10],
    [undefined, 4096],
    [6000, 6000],
  ])('ahead: %s reads up to %i items that have not been taken', async (ahead, most) => {
    const pool = makePool({ threads: 2 })
    let [read, taken] = [0, 0]
    function* items() {
      for (;;) yield read++
    }
    const results = pool.map('ticket', items(), { ahead, ordered })
    for (const goal of [1, 20]) {
      for (; taken < goal; taken++) await results.next()
      await pool.reaches(COUNT, most)
      expect((await atRest(() => read)) - taken).toBeLessThanOrEqual(most)
    }
  })
})
