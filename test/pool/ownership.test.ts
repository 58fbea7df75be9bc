// What moves between threads, and what a pool lets go of.

import { once } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { code, makePool, reasonOf, sharedPool, ways } from './helpers'

const module = new URL('../fixtures/habits.mjs', import.meta.url)
const shared = sharedPool()

describe.each(ways)('%s', (_, call) => {
  test('moves the result of an async function', async () => {
    const pool = makePool({ module })
    expect((await call(pool, 'moveLater', [8])).byteLength).toBe(8)
    expect(await call(pool, () => globalThis.moved.byteLength)).toBe(0)
  })

  test("copies a small Buffer that is moved, and spares the worker's others", async () => {
    const pool = makePool({ module })
    expect(await call(pool, 'moveSmallBuffer')).toStrictEqual(Buffer.from('hi'))
    expect(await call(pool, () => String(globalThis.neighbour))).toBe('neighbour')
  })

  test('keeps its thread after a move of what cannot be moved', async () => {
    const pool = makePool({ module })
    await expect(call(pool, 'moveNonsense')).rejects.toThrow(/transfer/i)
    expect([await call(pool, 'add', [1, 2]), pool.stats().restarts]).toEqual([3, 0])
  })

  test('gives a port that the idle thread still serves', async () => {
    const { port } = await call(makePool({ module }), 'movePort')
    port.postMessage('there and')
    expect(await once(port, 'message')).toEqual(['there and back'])
    port.close()
  })

  test.each([
    ['a closed pool', (pool) => pool.close(), 'echo', {}, code('CLOSED')],
    ['a bad target', () => {}, 7, {}, { name: 'TypeError' }],
    ['a bad option', () => {}, 'echo', { timeout: -1 }, { name: 'RangeError' }],
  ])('detaches nothing for %s', async (_, prepare, target, options, error) => {
    const pool = makePool()
    await prepare(pool)
    const store = new ArrayBuffer(8)
    const refusal = call(pool, target, [store], { ...options, transfer: [store] })
    expect([await reasonOf(refusal), store.byteLength]).toMatchObject([error, 8])
  })

  test("gives a queued call's transfer to the replacement of a dead thread", async () => {
    const pool = makePool()
    const dying = reasonOf(pool.run('exit', [1]))
    const bytes = new Uint8Array([1, 2])
    const echoed = await call(pool, 'echo', [bytes], { transfer: [bytes.buffer] })
    expect([[...echoed], await dying]).toMatchObject([[1, 2], code('WORKER_DIED')])
  })

  test.each(['argument', 'main', 'signal'])("keeps no call's %s", async (part) => {
    async function weakly() {
      const [argument, main, { signal }] = [{ a: [1] }, { log() {} }, new AbortController()]
      await call(shared, 'echo', [argument], { main, signal })
      return new WeakRef({ argument, main, signal }[part])
    }
    const ref = await weakly()
    await setImmediate()
    globalThis.gc()
    expect(ref.deref()).toBe(undefined)
  })

  test("an idle thread keeps no call's argument or result", async () => {
    const pool = makePool()
    const remember = (argument) => {
      const result = { b: [2] }
      globalThis.refs = [new WeakRef(argument), new WeakRef(result)]
      return result
    }
    await call(pool, remember, [{ a: [1] }])
    const kept = async () => {
      await new Promise((resolve) => setTimeout(resolve))
      globalThis.gc()
      return globalThis.refs.map((ref) => ref.deref())
    }
    expect(await call(pool, kept)).toEqual([undefined, undefined])
  })
})
