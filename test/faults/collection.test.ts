// What the user can no longer reach is given up, and nothing else is.

import { getEventListeners } from 'node:events'
import { describe, expect, test } from 'vitest'
import { Actor, runAsync, ThreadPool } from 'wakepool'
import { atRest, collect, collectGarbageUntil, kinds, makePool, module, range } from './helpers'
import { until } from './helpers'

const [ARRIVED, GATE, NOTICED, PRODUCED, EXITED, CONTROL] = [0, 1, 2, 3, 4, 5]

/** Takes one value, and keeps nothing. */
async function abandon(make) {
  await make().next()
}

test.each([
  ['with', new AbortController().signal],
  ['without', undefined],
])('an unreachable map %s a signal has its calls cancelled', async (_, signal) => {
  const pool = makePool()
  const items = [['id'], ['awaitAbort', ARRIVED, NOTICED], ['bump', PRODUCED]]
  await (async () => {
    const results = pool.map('apply', items, { signal })
    await Promise.all([results.next(), pool.reaches(ARRIVED)])
    // This use keeps the map reachable until its second item has started.
    results[Symbol.asyncIterator]()
  })()
  await collectGarbageUntil(() => pool.read(NOTICED) === 1)
  await pool.close()
  expect(pool.read(PRODUCED)).toBe(0)
  if (signal) expect(getEventListeners(signal, 'abort')).toEqual([])
})

test('a signal does not keep the items of an unreachable map', async () => {
  const [pool, { signal }] = [makePool(), new AbortController()]
  let items
  await abandon(() => pool.map('echo', (items = new WeakRef(range(1e4))).deref(), { signal }))
  await collectGarbageUntil(() => items.deref() === undefined)
  await until(() => getEventListeners(signal, 'abort').length === 0)
})

describe.each(kinds)('a stream of %s', (_, make) => {
  test.each([
    ['with', new AbortController().signal],
    ['without', undefined],
  ])('%s a signal is cancelled once it is unreachable', async (_, signal) => {
    const pool = make()
    await abandon(() => pool.stream('count', [Infinity, PRODUCED, NOTICED], { signal }))
    await collectGarbageUntil(() => pool.read(NOTICED) === 1)
    await pool.run('id')
    expect(pool.read(NOTICED)).toBe(1)
  })
})

test.each([
  ['stream', (pool, call) => pool.stream('yieldResult', [call])],
  ['map', (pool, call) => pool.map('apply', [call])],
])('a %s that is being awaited is not collected', async (_, make) => {
  const pool = makePool()
  const first = make(pool, ['suspend', ARRIVED, GATE]).next()
  await pool.reaches(ARRIVED)
  let rounds = 0
  await collectGarbageUntil(() => ++rounds === 5)
  pool.open(GATE)
  expect(await first).toEqual({ value: expect.any(Number), done: false })
})

describe('an unreachable pool', () => {
  function latches() {
    const cells = new Int32Array(new SharedArrayBuffer(64))
    const base = { module, workerData: { cells } }
    return {
      cells,
      base,
      /** Gives what `use` makes of a pool, and does not keep the pool. */
      async drop(cell, use = () => {}, pool = new ThreadPool({ ...base, threads: 1 })) {
        await pool.run('bumpAtExit', [cell])
        return { kept: use(pool) }
      },
    }
  }

  /** Collects until a pool that was dropped later has closed, and gives how many threads ended. */
  async function endedBeforeControl({ cells, drop }) {
    await drop(CONTROL)
    await collectGarbageUntil(() => cells[CONTROL] === 1)
    return atRest(() => cells[EXITED])
  }

  test.each([
    ['run', () => {}],
    ['runSync', (pool) => pool.runSync('id')],
    ['a map', (pool) => collect(pool.map('echo', [1]))],
    ['a stream that was left', (pool) => abandon(() => pool.stream('count', [Infinity]))],
    ['a signal', (pool) => pool.run('id', [], { signal: (globalThis.kept = AbortSignal.any([])) })],
  ])('is closed after %s', async (_, use) => {
    const { cells, drop } = latches()
    await Promise.all(range(3).map(async () => void (await (await drop(EXITED, use)).kept)))
    await collectGarbageUntil(() => cells[EXITED] === 3)
  })

  test.each([
    ['a call', (pool) => pool.run('suspend', [ARRIVED, GATE]), (call) => call],
    ['a map', (pool) => pool.map('id', [1]), async (map) => (await collect(map))[0]],
    ['a stream', (pool) => pool.stream('count', [5000]), async (all) => (await collect(all))[4999]],
    ['a task', (pool) => pool.task('id'), async (task) => (await runAsync(task)).value],
  ])('stays open for %s that is kept', async (_, use, finish) => {
    const shared = latches()
    const { kept } = await shared.drop(EXITED, use)
    expect(await endedBeforeControl(shared)).toBe(0)
    Atomics.store(shared.cells, GATE, 1)
    expect(await finish(kept)).toBeTypeOf('number')
  })

  test.each(['keepTimer', 'keepSocket', 'keepPort'])('spares a thread after %s', async (target) => {
    const shared = latches()
    await (
      await shared.drop(EXITED, (pool) => pool.run(target))
    ).kept
    expect(await endedBeforeControl(shared)).toBe(0)
  })

  test('is spared if it is an actor', async () => {
    const shared = latches()
    await shared.drop(EXITED, undefined, new Actor({ ...shared.base, name: 'Targets' }))
    expect(await endedBeforeControl(shared)).toBe(0)
  })
})
