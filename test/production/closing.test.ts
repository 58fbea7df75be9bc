import { describe, expect, test } from 'vitest'
import { ARRIVED, code, collect, COUNT, GATE, kinds, makePool, occupy, printed } from './helpers'
import { range, reasonOf, script, staysPending, TORN_DOWN } from './helpers'

describe.each(kinds)('closing %s', (_, make) => {
  test('with a timeout lets calls finish within it', async () => {
    const pool = make({ concurrency: 1 })
    const calls = [pool.run('later', [20, 1]), pool.run('echo', [2])]
    await pool.close({ timeout: 1e6 })
    expect(await Promise.all(calls)).toEqual([1, 2])
  })

  test.each([0, 200])('with a timeout of %i goes on as force does', async (timeout) => {
    const pool = make({ concurrency: 1 })
    const calls = [pool.run('spinForever', [ARRIVED]), pool.run('ticket')].map(reasonOf)
    await pool.reaches(ARRIVED)
    const began = performance.now()
    const closing = pool.close({ timeout })
    expect(await Promise.all(calls)).toMatchObject([code('CLOSED'), code('CLOSED')])
    expect(performance.now() - began).toBeGreaterThan(timeout - 20)
    await closing
    expect(pool.read(COUNT)).toBe(0)
  })

  test('with cancelQueued rejects waiting calls at once, and lets running ones finish', async () => {
    const pool = make({ concurrency: 1 })
    const release = await occupy(pool)
    const waiting = [
      pool.run('ticket'),
      pool.run('ticket', [], { priority: 'high' }),
      collect(pool.stream('count', [1, COUNT])),
    ].map(reasonOf)
    const closing = pool.close({ cancelQueued: true })
    expect(await Promise.all(waiting)).toMatchObject(Array(3).fill(code('CLOSED')))
    expect(await staysPending(closing)).toBe(true)
    expect(await release()).toBeTypeOf('number')
    await closing
    expect(pool.stats()).toMatchObject({ completed: 1, cancelled: 3 })
    expect(pool.read(COUNT)).toBe(0)
  })

  test('with cancelQueued lets a paused stream be read to its end', async () => {
    const pool = make({ concurrency: 1 })
    const values = pool.stream('count', [5000])
    await pool.run('id')
    const [read] = await Promise.all([collect(values), pool.close({ cancelQueued: true })])
    expect(read).toEqual(range(5000))
  })
})

test('cancelQueued rejects keyed calls, broadcasts and the rest of a map', async () => {
  const pool = makePool()
  const read = []
  const items = [['hold', ARRIVED, GATE], ['ticket'], ['ticket']]
  const mapping = reasonOf(collect(pool.map('apply', items), read))
  await pool.reaches(ARRIVED)
  const waiting = [pool.run('ticket', [], { key: 0 }), pool.broadcast('ticket')].map(reasonOf)
  const closing = pool.close({ cancelQueued: true })
  pool.open(GATE)
  expect(await Promise.all([mapping, ...waiting])).toMatchObject(Array(3).fill(code('CLOSED')))
  await closing
  expect([read.length, pool.read(COUNT)]).toEqual([1, 0])
})

test('cancelQueued still runs teardowns', async () => {
  const pool = makePool({ teardown: 'tearDown' })
  const release = await occupy(pool)
  await Promise.all([pool.close({ cancelQueued: true }), release()])
  expect(pool.read(TORN_DOWN)).toBe(1)
})

test.each([{ cancelQueued: true }, { timeout: 1 }])(
  '%j hurries an earlier close',
  async (options) => {
    const pool = makePool()
    const release = await occupy(pool)
    const waiting = reasonOf(pool.run('id'))
    const closings = [pool.close(), pool.close(options)]
    expect(await waiting).toMatchObject(code('CLOSED'))
    release()
    await Promise.all(closings)
  },
)

test('a timeout ends a teardown that never does', async () => {
  const pool = makePool({ teardown: 'tearDownForever' })
  await pool.ready()
  expect(await staysPending(pool.close({ timeout: 20, cancelQueued: true }), 8000)).toBe(false)
})

test('the timeout of a finished close does not hold the process', async () => {
  const source = `const pool = new ThreadPool(base)
    await Promise.all([pool.run('id'), pool.close({ timeout: 1e6 })])`
  expect(await script(source)).toEqual(printed(''))
})
