// A map loses no outcome, and holds few.

import { describe, expect, test } from 'vitest'
import { atRest, code, collect, makePool, range, reasonOf, script, printed } from './helpers'

const STARTED = 0
const failure = new Error('no more items')

function* failing() {
  yield* range(100)
  throw failure
}

async function* failingAsync() {
  yield* failing()
}

describe.each(Object.entries({ synchronous: failing, async: failingAsync }))(
  '%s items that throw',
  (_, items) => {
    test.each([
      { ordered: false, settle: true },
      { ordered: false, settle: false },
      { ordered: true, settle: true },
    ])('do so after all the outcomes, with %j', async (options) => {
      const read = []
      const results = makePool({ threads: 2 }).map('echo', items(), options)
      expect(await reasonOf(collect(results, read))).toBe(failure)
      const values = read.map((each) => (options.settle ? each.value : each))
      expect(values.sort((a, b) => a - b)).toEqual(range(100))
    })
  },
)

test('a close under an unordered map drops the outcome of no call that ran', async () => {
  const pool = makePool()
  const items = Array.from({ length: 20_000 }, () => STARTED)
  const results = pool.map('bump', items, { ordered: false, settle: true })
  const read = [(await results.next()).value]
  const closing = pool.close()
  await collect(results, read).catch((error) => expect(error).toMatchObject(code('CLOSED')))
  await closing
  expect(read.filter(({ status }) => status === 'fulfilled')).toHaveLength(pool.read(STARTED))
})

test('a break does not throw the failure of an item that was not read', async () => {
  const pool = makePool()
  const results = pool.map('apply', [['echo', 1], ['echo', 2], ['failInWorker']])
  await results.next()
  await pool.run('id')
  expect(await results.return()).toEqual({ value: undefined, done: true })
})

describe.each([true, false])('with ordered: %s', (ordered) => {
  test.each([1, 500])('about 16 MiB is held when large results follow %i tiny', async (tiny) => {
    const pool = makePool({ threads: 2 })
    const items = range(tiny + 300).map((n) => [STARTED, n < tiny ? 1 : 2 ** 20])
    const results = pool.map('sized', items, { ordered })
    let taken = 0
    for (const goal of [tiny + 1, tiny + 100]) {
      for (; taken < goal; taken++) await results.next()
      expect((await atRest(() => pool.read(STARTED))) - taken).toBeLessThanOrEqual(24)
    }
    expect(await collect(results)).toHaveLength(200)
  })
})

// In linear time this takes about a second, and in quadratic time minutes.
test.each([
  ['a forced close', 'pool.close({ force: true })'],
  ['an abort', 'controller.abort()'],
])('%s ends many maps in time that grows with their number', async (_, end) => {
  const source = `const pool = new ThreadPool({ ...base, threads: 1, grace: 0 })
    const controller = new AbortController()
    const { signal } = controller
    pool.run('hold', [0, 1], { signal }).catch(() => {})
    await reaches(0)
    const firsts = Array.from({ length: 40_000 }, () => pool.map('echo', [1, 2, 3], { signal }).next())
    await delay(1)
    ${end}
    console.log((await Promise.allSettled(firsts)).every(({ status }) => status === 'rejected'))`
  expect(await script(source)).toEqual(printed('true\n'))
})
