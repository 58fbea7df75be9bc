// The options `context` and `around`, which carry a request across to its thread.

import { AsyncLocalStorage } from 'node:async_hooks'
import { describe, expect, test } from 'vitest'
import {
  actorWays,
  collect,
  everyWay,
  kinds,
  makeActor,
  makePool,
  range,
  reasonOf,
} from './helpers'

const request = new AsyncLocalStorage()
const context = () => request.getStore()
const inEach = (ids, act) => Promise.all(ids.map((id) => request.run(id, act)))

describe('context', () => {
  test.each(everyWay)("is read in the caller's context at each %s", async (_, call) => {
    const [pool, ids] = [makePool({ context }), [{ id: 1 }, 'two', undefined]]
    expect(await inEach(ids, () => call(pool, 'getContext'))).toEqual(ids)
  })

  test.each(actorWays)("is read at each of an actor's calls by %s", async (_, call) => {
    const actor = makeActor({ context })
    expect(await inEach([1, 2], () => call(actor, 'getContext'))).toEqual([1, 2])
  })

  test("is each map's own, for all its items", async () => {
    const pool = makePool({ context })
    const seen = await inEach([1, 2], () => collect(pool.map('getContext', range(6000))))
    expect(seen.map((ids) => [...new Set(ids)])).toEqual([[1], [2]])
  })

  test('is undefined without the option', async () => {
    expect(await makePool().run('getContext')).toBeUndefined()
  })

  test.each([
    ['throws', () => JSON.parse('{'), 'SyntaxError'],
    ['cannot be sent', () => () => {}, 'DataCloneError'],
  ])('that %s fails the call, which detaches nothing', async (_, context, name) => {
    const buffer = new ArrayBuffer(8)
    const error = await reasonOf(
      makePool({ context }).run('echo', [buffer], { transfer: [buffer] }),
    )
    expect([error.name, buffer.detached]).toEqual([name, false])
  })

  test('may call a pool itself', async () => {
    const other = makePool()
    const pool = makePool({ context: () => other.runSync('echo', ['other text']) })
    expect(await pool.run('echo', ['own text'])).toBe('own text')
    expect(await pool.run('getContext')).toBe('other text')
  })
})

test.each(kinds)('currentCall().target names the target in %s', async (_, make) => {
  expect(await make().run('getTarget')).toBe('getTarget')
})

describe('around', () => {
  test.each(kinds)(
    'is called in place of each target of %s, and next gives its result',
    async (_, make) => {
      expect(await make({ around: 'wrap' }).run('add', [1, 2])).toEqual({ wrapped: 3 })
    },
  )

  test('wraps inline functions, items and broadcasts', async () => {
    const pool = makePool({ around: 'wrap' })
    expect(await pool.run(() => 1)).toEqual({ wrapped: 1 })
    expect(await pool.broadcast('echo', [1])).toEqual([{ wrapped: 1 }])
    expect(await collect(pool.map('echo', range(3000)))).toEqual(
      range(3000).map((wrapped) => ({ wrapped })),
    )
  })

  test('need not call the target', async () => {
    const pool = makePool({ around: 'refuse' })
    expect([await pool.run('bump', [63]), pool.read(63)]).toEqual(['refused', 0])
  })

  test('is not called for a set-up', async () => {
    const pool = makePool({ around: 'refuse' })
    await pool.setup('bump', [63])
    expect(pool.read(63)).toBe(1)
  })

  test('leaves move working', async () => {
    const pool = makePool({ around: 'logEnd' })
    expect((await pool.run('moveBytes', [8])).bytes).toHaveLength(8)
    expect(await pool.run(() => globalThis.moved.length)).toBe(0)
  })

  test('that is not exported is named in an error', async () => {
    expect((await reasonOf(makePool({ around: 'arnoud' }).run('id'))).message).toContain('arnoud')
  })

  describe.each([
    ['a task', 'logSteps', (pool, ...call) => pool.run(...call), 'result'],
    ['a stream', 'logValues', (pool, ...call) => collect(pool.stream(...call)), ['value']],
  ])('gets a promise of the end of %s', (_, target, call, result) => {
    test('that finishes', async () => {
      const pool = makePool({ around: 'logEnd' })
      expect(await call(pool, target, [false])).toEqual(result)
      expect(await pool.run('getLog')).toEqual(['last step', `${target} ended`])
    })

    test('that fails', async () => {
      const pool = makePool({ around: 'logEnd' })
      expect((await reasonOf(call(pool, target, [true]))).message).toBe('failed')
      expect(await pool.run('getLog')).toEqual(['last step', `${target} threw failed`])
    })
  })

  test('sees the end of a stream that is left', async () => {
    const pool = makePool({ around: 'logEnd' })
    for await (const _ of pool.stream('count', [Infinity])) break
    expect(await pool.run('getLog')).toEqual([expect.stringMatching(/^count /)])
  })

  describe.each(['inRequest', 'inRequestLater'])('%s', (around) => {
    const make = () => makePool({ context, around, concurrency: 4 })

    test('gives all of each target its own request, and currentCall', async () => {
      const pool = make()
      for (const target of ['getRequest', 'getRequestLater', 'getRequestAsTask', 'getContext']) {
        expect(await inEach(range(8), () => pool.run(target)), target).toEqual(range(8))
      }
    })

    test.each(['yieldRequests', 'yieldRequestsAsync'])(
      'holds across the pauses of %s',
      async (target) => {
        const pool = make()
        const streams = [1, 2].map((id) => request.run(id, () => pool.stream(target, [5000])))
        await request.run(3, () => pool.run('getRequest'))
        for (const [index, values] of streams.entries()) {
          expect(new Set(await collect(values))).toEqual(new Set([index + 1]))
        }
      },
    )
  })
})
