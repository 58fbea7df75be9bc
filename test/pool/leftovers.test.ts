import { setImmediate } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { runAsync, sleep } from 'wakepool'
import { makePool, printed, reasonOf, script, tempFile, ways } from './helpers'

describe.each(ways)('%s', (way, call) => {
  test.each(['process.nextTick', 'queueMicrotask'])(
    'runs a %s before the next call',
    async (defer) => {
      const set = new Function(
        `globalThis.dirty = true; ${defer}(() => (globalThis.dirty = false))`,
      )
      const pool = makePool()
      await pool.ready()
      for (let n = 0; n < 200; n++) {
        await call(pool, set)
        expect(await call(pool, () => globalThis.dirty)).toBe(false)
      }
    },
  )

  test("keeps no call's result", async () => {
    const pool = makePool()
    const ref = await (async () => new WeakRef(await call(pool, 'echo', [{ a: 1 }])))()
    await setImmediate()
    globalThis.gc()
    expect(ref.deref()).toBe(undefined)
  })

  test('writes what is given to end', async () => {
    const source = `await new ThreadPool(1).${way}(() => void process.stdout.end('ab\\n'))
      console.log('settled'); process.exit()`
    expect(await script(source)).toEqual(printed('ab\nsettled\n'))
  })

  test('names a module that has a syntax error', async () => {
    const pool = makePool({ module: tempFile('typo.mjs', 'export const = 1') })
    await expect(call(pool, 'a')).rejects.toThrow(/typo\.mjs/)
  })

  test('waits for a promise as await does, whatever its own then', async () => {
    const target = () => Object.assign(Promise.resolve(), { then: () => JSON.parse('{') })
    expect(await call(makePool(), target)).toBe(undefined)
  })

  test('runs an inline method whose key is a symbol', async () => {
    const holder = {
      [Symbol.iterator]() {
        return 'ok'
      },
    }
    expect(await call(makePool(), holder[Symbol.iterator])).toBe('ok')
  })
})

test("a timeout's stack shows the blocked caller once", async () => {
  const error = await reasonOf(ways[1][1](makePool(), 'awaitAbort', [0, 1], { timeout: 1 }))
  expect(error.stack.match(/ThreadPool\.runSync/g)).toHaveLength(1)
})

test('a broadcast that cannot be sent counts as failed', async () => {
  const pool = makePool()
  await reasonOf(pool.broadcast('echo', [() => {}]))
  expect(pool.stats().failed).toBe(1)
})

test('runAsync sees an abort that an earlier listener stops', async () => {
  const controller = new AbortController()
  controller.signal.addEventListener('abort', (event) => event.stopImmediatePropagation())
  const run = runAsync(sleep(1000), { signal: controller.signal })
  controller.abort('enough')
  expect(await reasonOf(run)).toBe('enough')
})
