// A stream that is being read reaches its end, and one that is left lets go of what it holds.

import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { sumOwnStream } from './fixtures/streams.mjs'
import { atRest, code, collect, compute, kinds, makeActor, makePool, range } from './helpers'
import { reasonOf } from './helpers'

const [ARRIVED, GATE, PRODUCED, CLOSED] = [0, 1, 2, 3]
const SUM = (5000 * 4999) / 2
const done = { value: undefined, done: true }

describe.each(['count', 'countAsync'])('a paused stream of %s', (target) => {
  test.each(kinds)('can be summed by a call on its own thread, in %s', async (_, make) => {
    expect(await sumOwnStream(make(), target)).toBe(SUM)
  })

  test('can be summed on its own thread, in a pool inside a thread', async () => {
    expect(await makePool().run('withInnerPool', ['sumOwnStream', target])).toBe(SUM)
  })

  test('goes on beside a suspended call', async () => {
    const pool = makePool()
    const values = pool.stream(target, [5000])
    pool.run('suspend', [ARRIVED, GATE]).catch(() => {})
    await pool.reaches(ARRIVED)
    expect(await collect(values)).toEqual(range(5000))
  })

  test('goes on beside a stream that is waiting for its next value', async () => {
    const pool = makePool()
    const values = pool.stream(target, [5000])
    collect(pool.stream('yieldResult', [['suspend', ARRIVED, GATE]])).catch(() => {})
    await pool.reaches(ARRIVED)
    expect(await collect(values)).toEqual(range(5000))
  })

  test('waits for the suspended call of a serial actor', async () => {
    const actor = makeActor({ concurrency: 1 })
    const values = actor.stream(target, [5000, PRODUCED])
    actor.run('suspend', [ARRIVED, GATE])
    await actor.reaches(ARRIVED)
    const produced = actor.read(PRODUCED)
    const reading = collect(values)
    expect(await atRest(() => actor.read(PRODUCED))).toBe(produced)
    actor.open(GATE)
    expect(await reading).toEqual(range(5000))
  })
})

describe.each(kinds)('a break from a stream of %s', (_, make) => {
  test.each(['failLater', 'failLaterAsync'])('hides the unread error of %s', async (target) => {
    const pool = make()
    const values = pool.stream(target, [ARRIVED])
    await values.next()
    pool.blockUntil(ARRIVED)
    compute(50)
    expect(await values.return()).toEqual(done)
  })

  test('hides the error of the step that was under way', async () => {
    const pool = make()
    const values = pool.stream('failAtGate', [ARRIVED, GATE])
    await values.next()
    await pool.reaches(ARRIVED)
    const leaving = values.return()
    pool.open(GATE)
    expect(await leaving).toEqual(done)
  })
})

describe('close', () => {
  describe.each(kinds)('of %s', (_, make) => {
    test.each(['count', 'countAsync', 'countReadable'])(
      'lets a slow reader finish %s',
      async (target) => {
        const pool = make()
        const read = []
        let closing
        for await (const value of pool.stream(target, [10_000])) {
          if (read.push(value) % 1000 === 1) await delay(20)
          closing ??= pool.close()
        }
        await closing
        expect(read).toEqual(range(10_000))
      },
    )
  })

  test('ends a stream that nobody reads for five seconds, and no other', async () => {
    const pool = makePool()
    const [unread, trickled] = range(2).map((n) =>
      pool.stream('count', [5000, PRODUCED, CLOSED + n]),
    )
    await pool.run('id')
    const began = performance.now()
    const closing = pool.close()
    const read = []
    while (pool.read(CLOSED) === 0) read.push(await delay(100, (await trickled.next()).value))
    expect(performance.now() - began).toBeGreaterThan(4500)
    await delay(300)
    expect(await collect(trickled, read)).toEqual(range(5000))
    expect(await reasonOf(collect(unread))).toMatchObject(code('CLOSED'))
    await closing
  })
})

test.each([
  ["a pool's close", makePool, (pool) => pool.close()],
  ["an actor's close", makeActor, (actor) => actor.close()],
  ['idleTimeout', () => makePool({ idleTimeout: 1 }), () => {}],
])('%s does not cut a web stream that a call handed back', async (_, make, end) => {
  const pool = make()
  const values = await pool.run('moveSlowStream', [30])
  const [read] = await Promise.all([collect(values), end(pool)])
  expect(read).toEqual(range(30))
})

describe.each(['a file stream', 'a web stream', 'an iterator'])('%s is closed', (source) => {
  const open = (pool, options?) =>
    pool.stream('openOnceCancelled', [source, ARRIVED, CLOSED], options)

  test.each(kinds)('when a target of %s returns it after a break', async (_, make) => {
    const pool = make()
    const values = open(pool)
    await pool.reaches(ARRIVED)
    await values.return()
    await pool.reaches(CLOSED)
    expect(pool.read(CLOSED)).toBe(1)
  })

  test('when a target returns it after a timeout', async () => {
    const pool = makePool({ grace: Infinity })
    expect(await reasonOf(open(pool, { timeout: 20 }).next())).toMatchObject(code('TIMEOUT'))
    await pool.reaches(CLOSED)
  })
})
