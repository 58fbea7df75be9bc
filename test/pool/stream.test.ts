import { describe, expect, test } from 'vitest'
import { code, collect, makePool, reasonOf } from './helpers'

const [PRODUCED, CLEANED_UP] = [0, 1]
const range = (length) => Array.from({ length }, (_, n) => n)

describe.each(['count', 'countAsync'])('a stream of %s', (target) => {
  test('gives every value in order, with a run in the loop on its one thread', async () => {
    const pool = makePool()
    const echoed = []
    for await (const n of pool.stream(target, [5000])) echoed.push(await pool.run('echo', [n]))
    expect(echoed).toEqual(range(5000))
  })

  test.each([
    [0, 1024],
    [1 << 20, 16],
  ])('with values of %i bytes pauses %i ahead, and frees its thread', async (size, ahead) => {
    const pool = makePool()
    const values = pool.stream(target, [Infinity, PRODUCED, CLEANED_UP, size])
    await pool.run('id')
    expect(pool.read(PRODUCED)).toBe(ahead)
    for (let n = 0; n < 3 * ahead; n++) expect((await values.next()).done).toBe(false)
  })

  test.each([1, 2000])('runs its finally when left after %i', async (last) => {
    const pool = makePool()
    for await (const n of pool.stream(target, [Infinity, PRODUCED, CLEANED_UP]))
      if (n === last) break
    await pool.run('id')
    expect(pool.read(CLEANED_UP)).toBe(1)
    expect(pool.stats()).toMatchObject({ running: 0, cancelled: 1, restarts: 0 })
  })

  test('is ended by close while paused, after the values on hand', async () => {
    const pool = makePool()
    const values = pool.stream(target, [Infinity, PRODUCED, CLEANED_UP])
    await pool.close()
    const read = []
    expect(await reasonOf(collect(values, read))).toMatchObject(code('CLOSED'))
    expect([read, pool.read(CLEANED_UP)]).toEqual([range(1024), 1])
  })

  test('is cut short by an abort', async () => {
    const pool = makePool()
    const controller = new AbortController()
    const values = pool.stream(target, [Infinity, PRODUCED, CLEANED_UP], {
      signal: controller.signal,
    })
    await pool.run('id')
    controller.abort('enough')
    expect(await reasonOf(values.next())).toBe('enough')
    await pool.reaches(CLEANED_UP)
  })

  test('times out while paused', async () => {
    const pool = makePool()
    const values = pool.stream(target, [Infinity, PRODUCED, CLEANED_UP], { timeout: 300 })
    await pool.reaches(CLEANED_UP)
    expect(await reasonOf(collect(values))).toMatchObject(code('TIMEOUT'))
  })
})

test('streams take turns on one thread', async () => {
  const pool = makePool()
  const streams = range(3).map(() => pool.stream('count', [4000]))
  for (const n of range(4000)) for (const each of streams) expect((await each.next()).value).toBe(n)
})

test.each([
  ['countThenFail', { message: 'after the values' }],
  ['countThenExit', code('WORKER_DIED')],
])('%s gives its values first', async (target, error) => {
  const read = []
  expect(await reasonOf(collect(makePool().stream(target, [3]), read))).toMatchObject(error)
  expect(read).toEqual([0, 1, 2])
})

test('a value that cannot be sent ends the stream, through its finally', async () => {
  const pool = makePool()
  function* unsendable() {
    try {
      yield () => {}
    } finally {
      globalThis.cleanedUp = true
    }
  }
  expect(await reasonOf(collect(pool.stream(unsendable)))).toMatchObject({ name: 'DataCloneError' })
  expect(await pool.run(() => globalThis.cleanedUp)).toBe(true)
})

test('values can be moved', async () => {
  const pool = makePool()
  const values = await collect(pool.stream('moveEach', [2]))
  expect(values.map(({ bytes }) => bytes.length)).toEqual([8, 8])
  expect(await pool.run(() => globalThis.moved.length)).toBe(0)
})

test('a stream that never pauses lets its thread run timers', async () => {
  function* untilTimer() {
    const state = { fired: false }
    setTimeout(() => (state.fired = true), 1)
    while (!state.fired) {
      for (const end = performance.now() + 0.2; performance.now() < end;);
      yield
    }
  }
  expect((await collect(makePool().stream(untilTimer))).length).toBeLessThan(1024)
})

test('the wrong kind of target is told the right way', async () => {
  const pool = makePool()
  await expect(collect(pool.stream('add', [1, 2]))).rejects.toThrow(/must be a generator/)
  await expect(pool.run('count', [3])).rejects.toThrow(/stream/)
  await expect(pool.run('countAsync', [3])).rejects.toThrow(/stream/)
})

test('leaving throws what the finally does', async () => {
  function* failsToCleanUp() {
    try {
      for (;;) yield
    } finally {
      JSON.parse('{')
    }
  }
  const values = makePool().stream(failsToCleanUp)
  await values.next()
  await expect(values.return()).rejects.toThrow(SyntaxError)
})
