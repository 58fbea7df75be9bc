import { getEventListeners } from 'node:events'
import { describe, expect, test } from 'vitest'
import { code, collect, makePool, reasonOf, until } from './helpers'

const [ARRIVED, GATE] = [0, 1]
const range = (length) => Array.from({ length }, (_, n) => n)
const failAtThree = (n) => (n === 3 ? JSON.parse('{') : n)

function source(kind, make = (n) => n) {
  const seen = { read: 0, closed: 0 }
  function* items() {
    try {
      for (;;) yield make(seen.read++)
    } finally {
      seen.closed++
    }
  }
  async function* asyncItems() {
    yield* items()
  }
  return [kind === 'sync' ? items() : asyncItems(), seen]
}

test('gives results in input order, with each item as the one argument', async () => {
  const pool = makePool({ threads: 3 })
  expect(await collect(pool.map('echo', range(20_000)))).toEqual(range(20_000))
  expect(await collect(pool.map((...args) => args, new Set([[1, 2]])))).toEqual([[[1, 2]]])
  expect(await collect(pool.map('echo', []))).toEqual([])
})

test('with ordered: false gives results as they finish', async () => {
  const pool = makePool({ threads: 2 })
  const results = []
  for await (const result of pool.map('holdIf', [[ARRIVED, GATE], 'quick'], { ordered: false })) {
    results.push(result)
    pool.open(GATE)
  }
  expect(results).toEqual(['quick', 'held'])
})

test('with settle gives every outcome', async () => {
  const unsendable = () => {}
  expect(
    await collect(makePool().map(failAtThree, [1, 3, unsendable, 4], { settle: true })),
  ).toMatchObject([
    { item: 1, status: 'fulfilled', value: 1 },
    { item: 3, status: 'rejected', reason: { name: 'SyntaxError' } },
    { item: unsendable, status: 'rejected', reason: { name: 'DataCloneError' } },
    { item: 4, status: 'fulfilled', value: 4 },
  ])
})

test('times each item out by itself', async () => {
  const outcomes = await collect(
    makePool({ grace: 0 }).map('later', [1e6, 0], { settle: true, timeout: 1000 }),
  )
  expect(outcomes).toMatchObject([{ reason: code('TIMEOUT') }, { status: 'fulfilled' }])
})

describe.each(['sync', 'async'])('over endless %s items', (kind) => {
  test('it reads at most 4,096 ahead, and leaving closes them', async () => {
    const pool = makePool()
    const [items, seen] = source(kind)
    for await (const n of pool.map('echo', items)) {
      expect(seen.read - (n + 1)).toBeLessThanOrEqual(4096)
      if (n === 9000) break
    }
    await until(() => seen.closed === 1)
    expect(pool.stats()).toMatchObject({ queued: 0, running: 0 })
  })

  test.each([
    ['items', () => new Uint8Array(4 << 20), () => 0],
    ['results', (n) => n, () => new Uint8Array(4 << 20)],
  ])('it reads fewer where %s are large', async (_, make, target) => {
    const [items, seen] = source(kind, make)
    const results = makePool().map(target, items)
    for (let n = 0; n < 80; n++) await results.next()
    expect(seen.read).toBeLessThan(90)
    await results.return()
  })

  test('a failure comes after the results before it, and closes them', async () => {
    const [items, seen] = source(kind)
    const results = []
    await expect(
      collect(makePool({ threads: 2 }).map(failAtThree, items), results),
    ).rejects.toThrow(SyntaxError)
    expect(results).toEqual([0, 1, 2])
    await until(() => seen.closed === 1)
  })

  test('a failure out of order is thrown too', async () => {
    const [items, seen] = source(kind)
    await expect(collect(makePool().map(failAtThree, items, { ordered: false }))).rejects.toThrow(
      SyntaxError,
    )
    await until(() => seen.closed === 1)
  })

  test('an abort overtakes the results on hand, even with settle', async () => {
    const [items, seen] = source(kind)
    const controller = new AbortController()
    const results = makePool().map('echo', items, { signal: controller.signal, settle: true })
    await results.next()
    controller.abort('enough')
    expect(await reasonOf(results.next())).toBe('enough')
    expect(await results.next()).toEqual({ value: undefined, done: true })
    expect(getEventListeners(controller.signal, 'abort')).toEqual([])
    await until(() => seen.closed === 1)
  })

  test('a close ends it, even with settle', async () => {
    const pool = makePool()
    const results = pool.map('echo', source(kind)[0], { settle: true })
    await results.next()
    pool.close()
    expect(await reasonOf(collect(results))).toMatchObject(code('CLOSED'))
  })

  test("the items' own error comes after their results", async () => {
    const results = []
    await expect(
      collect(makePool().map('echo', source(kind, failAtThree)[0]), results),
    ).rejects.toThrow(SyntaxError)
    expect(results).toEqual([0, 1, 2])
  })
})

test('waits for room in the queue, which it shares', async () => {
  const pool = makePool({ maxQueue: 0 })
  const first = pool.run('later', [30])
  const maps = [collect(pool.map('echo', range(300))), collect(pool.map('echo', range(300)))]
  expect(await Promise.all([...maps, first])).toEqual([range(300), range(300), undefined])
  expect(pool.stats().refused).toBe(0)
})

test('keeps the room that it found, if another call takes it before the item is sent', async () => {
  const pool = makePool({ maxQueue: 0 })
  let rival
  const item = {
    get n() {
      rival ??= pool.run('echo', ['rival'])
      return 1
    },
  }
  expect(await collect(pool.map('echo', [item]))).toEqual([{ n: 1 }])
  expect(await rival).toBe('rival')
  expect(pool.stats().refused).toBe(0)
})

test('gives results while its items stall, and can be left then', async () => {
  async function* stalling() {
    yield 'only'
    await new Promise(() => {})
  }
  const results = makePool().map('echo', stalling())
  expect((await results.next()).value).toBe('only')
  const pending = results.next()
  await results.return()
  expect((await pending).done).toBe(true)
})

test('answers calls of next that overlap, in order', async () => {
  const results = makePool().map('echo', [1, 2])
  const steps = await Promise.all(range(3).map(() => results.next()))
  expect(steps.map(({ value }) => value)).toEqual([1, 2, undefined])
})

test.each([
  [['echo', 5], /items must be iterable, not 5/],
  [[5, []], /target must be/],
  [['echo', [], { ordered: 'no' }], /ordered must be true or false/],
  [['echo', [], { transfer: [] }], /transfer must be a function/],
])('rejects %j', async (args, message) => {
  await expect(collect(makePool().map(...args))).rejects.toThrow(message)
})
