import { threadId } from 'node:worker_threads'
import { describe, expect, test } from 'vitest'
import { smooth } from './fixtures/ranges.mjs'
import { ARRIVED, code, COUNT, failureOf, FREE, GATE, LIMIT, makePool, occupy } from './helpers'
import { range, reasonOf, staysPending, traceCalls } from './helpers'

const direct = Object.entries({
  split: (pool, ...call) => pool.split(...call),
  splitSync: async (pool, target, length, args, options) =>
    pool.splitSync(target, length, args, { ...LIMIT, ...options }),
})
const everySplit = [
  ...direct,
  ...direct.flatMap(([way]) => [
    [`a nested ${way}`, (pool, ...call) => pool.run('nestedSplit', [way, ...call])],
    [`a handle's ${way}`, (pool, ...call) => makePool().run('splitThrough', [pool, way, ...call])],
  ]),
]

function rangesOf(length, pieces) {
  const n = Math.min(pieces, length)
  const start = (i) => Number((BigInt(i) * BigInt(length)) / BigInt(n))
  return range(n).map((i) => [start(i), start(i + 1), 'extra'])
}

describe.each(everySplit)('%s', (_, split) => {
  test('cuts its length into ranges, and gives their results in order', async () => {
    const pool = makePool({ threads: 2 })
    for (const [length, pieces] of [
      [10, 3],
      [3, 10],
      [7, 1],
      [0, 4],
      [5000, 4999],
      [2 ** 53 - 1, 7],
    ]) {
      const results = await split(pool, 'listArguments', length, ['extra'], { pieces })
      expect(results).toEqual(rangesOf(length, pieces))
    }
    const chosen = await split(pool, 'listArguments', 1000, ['extra'])
    expect(chosen.length).toBeGreaterThan(1)
    expect(chosen).toEqual(rangesOf(1000, chosen.length))
  })

  test("uses each of the pool's threads, and not the owner", async () => {
    const threads = await split(makePool({ threads: 3 }), 'meet', 3, [3], { pieces: 3 })
    expect(new Set([...threads, threadId]).size).toBe(4)
  })

  test('leaves no range behind a slow one', async () => {
    const results = await split(makePool({ threads: 2 }), 'firstIsSlow', 64, [64], { pieces: 64 })
    expect(results[0]).toBe(64)
  })

  test('sends its args to each thread once', async () => {
    const results = await split(makePool({ threads: 2 }), 'countRange', 200, [{ ranges: 0 }], {
      pieces: 200,
    })
    for (const counts of Map.groupBy(results, ([thread]) => thread).values()) {
      expect(counts.map(([, count]) => count - 1).sort((a, b) => a - b)).toEqual(
        range(counts.length),
      )
    }
  })

  test('fails as its range does, and starts no more', async () => {
    const pool = makePool()
    const error = await reasonOf(split(pool, 'failFourth', 100, [], { pieces: 100 }))
    expect([error.name, pool.read(COUNT)]).toEqual(['SyntaxError', 4])
  })

  test('has a timeout for the whole', async () => {
    const pool = makePool()
    await pool.ready()
    const error = await reasonOf(
      split(pool, 'slowTicket', 5000, [], { pieces: 5000, timeout: 100 }),
    )
    expect(error).toMatchObject(code('TIMEOUT'))
    expect(pool.read(COUNT)).toBeLessThan(2500)
  })
})

describe.each(direct)('%s', (_, split) => {
  test('takes an inline target, an async one, and main', async () => {
    const [pool, options] = [makePool(), { pieces: 3, main: { double: (n) => 2 * n } }]
    expect(await split(pool, async (start) => start, 3, [], options)).toEqual([0, 1, 2])
    expect(await split(pool, 'askForRange', 3, [], options)).toEqual([0, 2, 4])
  })

  test('counts as one call, and is traced once', async () => {
    const pool = makePool({ maxQueue: 0, recycle: { calls: 2 } })
    const events = traceCalls(pool)
    const threads = await split(pool, 'id', 50, [], { pieces: 50 })
    expect(events.filter(({ name }) => name === 'start')).toHaveLength(1)
    expect(pool.stats()).toMatchObject({ completed: 1, recycled: 0 })
    expect(new Set([...threads, await pool.run('id')]).size).toBe(1)
  })

  test('fails when a range kills its thread', async () => {
    const pool = makePool({ threads: 2 })
    expect(await reasonOf(split(pool, 'exit', 8, [], { pieces: 8 }))).toMatchObject(
      code('WORKER_DIED'),
    )
    expect(await pool.run('add', [1, 2])).toBe(3)
  })

  test.each([
    ['length', -17],
    ['length', 1.5],
    ['length', 'ten'],
    ['pieces', 0],
    ['pieces', 1.5],
    ['key', 17],
  ])('refuses %s: %j', async (name, value) => {
    const { length = 4, ...options } = { [name]: value }
    const error = await failureOf(() => split(makePool(), 'id', length, [], options))
    expect(error.name).toBeOneOf(['TypeError', 'RangeError'])
    expect(error.message).toMatch(new RegExp(`${name}.*${value}`))
  })
})

test("args and results are copied even on the caller's own thread", async () => {
  expect(await makePool().run('checkCopies')).toEqual({ argument: 0, sameResult: false })
})

test.each([1, 2, 4])(
  'a thousand steps over shared grids on %i threads match a loop',
  async (threads) => {
    const grids = () => range(2).map(() => new Int32Array(new SharedArrayBuffer(4 * 500)))
    const [pooled, plain] = [grids(), grids()]
    await makePool({ threads }).run('smoothOften', [1000, ...pooled])
    for (const step of range(1000)) smooth(0, 500, plain[step % 2], plain[1 - (step % 2)])
    expect(pooled).toEqual(plain)
  },
)

test('a split takes one place in the queue, by its priority', async () => {
  const pool = makePool({ maxQueue: 2 })
  const release = await occupy(pool)
  const calls = [pool.run('ticket'), pool.split('ticket', 5, [], { pieces: 5, priority: 'high' })]
  expect(pool.stats().queued).toBe(2)
  expect(await reasonOf(pool.split('ticket', 5))).toMatchObject(code('QUEUE_FULL'))
  release()
  expect(await Promise.all(calls)).toEqual([6, [1, 2, 3, 4, 5]])
})

test('a split goes to the back of its priority each time that it is taken from', async () => {
  const pool = makePool()
  const release = await occupy(pool)
  const calls = [pool.split('slowTicket', 3, [], { pieces: 3 }), pool.run('ticket')]
  release()
  expect(await Promise.all(calls)).toEqual([[1, 3, 4], 2])
})

test('cancelQueued spares the ranges of a split that has started, and no other', async () => {
  const pool = makePool()
  const started = pool.split('holdFirst', 4, [], { pieces: 4 })
  await pool.reaches(ARRIVED)
  const waiting = reasonOf(pool.split('ticket', 4))
  const closing = pool.close({ cancelQueued: true })
  pool.open(GATE)
  expect([(await started).slice(1), await waiting]).toMatchObject([[1, 2, 3], code('CLOSED')])
  await closing
})

describe('a split throws only once no range is running', () => {
  test('after a failure', async () => {
    const pool = makePool({ threads: 2, grace: Infinity })
    const outcome = reasonOf(pool.split('failBesideRunning', 10, [], { pieces: 10 }))
    await pool.reaches(FREE)
    expect(await staysPending(outcome)).toBe(true)
    pool.open(GATE)
    expect((await outcome).message).toBe('range failed')
  })

  test('after an abort, which each range sees', async () => {
    const [pool, controller] = [makePool({ threads: 2, grace: Infinity }), new AbortController()]
    const options = { pieces: 10, signal: controller.signal }
    const outcome = reasonOf(pool.split('watchCancelled', 10, [], options))
    await pool.reaches(ARRIVED, 2)
    controller.abort('enough')
    expect([await outcome, pool.read(COUNT), pool.read(ARRIVED)]).toEqual(['enough', 2, 2])
  })

  test('after a timeout', async () => {
    const pool = makePool({ grace: Infinity })
    await pool.ready()
    const outcome = reasonOf(pool.split('holdFirst', 4, [], { pieces: 4, timeout: 100 }))
    await pool.reaches(ARRIVED)
    expect(await staysPending(outcome, 200)).toBe(true)
    pool.open(GATE)
    expect([await outcome, pool.read(COUNT)]).toMatchObject([code('TIMEOUT'), 0])
  })

  test.each(direct)('or their grace is over, for %s', async (_, split) => {
    const pool = makePool({ threads: 2, grace: 50 })
    const error = await reasonOf(split(pool, 'failBesideRunning', 10, [], { pieces: 10 }))
    expect(error.message).toBe('range failed')
  })
})
