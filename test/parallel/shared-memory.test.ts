import { describe, expect, test } from 'vitest'
import { collect, expectWhileBlocked, kinds, makePool, printed, range, script } from './helpers'

const sharedCells = (options?) => new Int32Array(new SharedArrayBuffer(4, options))

describe('shared memory does not wait for its sender to yield', () => {
  describe.each(kinds)('in a call of %s', (_, make) => {
    test.each([
      ['a buffer', sharedCells],
      ['a growable buffer', () => sharedCells({ maxByteLength: 64 })],
      [
        "WebAssembly's",
        () =>
          new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer),
      ],
    ])('that is %s', async (_, makeCells) => {
      const pool = make()
      await pool.ready()
      const calls = range(3).map(() => {
        const cells = makeCells()
        const call = pool.run('mark', [cells])
        expectWhileBlocked({ cells }, 0)
        return call
      })
      await Promise.all(calls)
    })
  })

  test.each([
    ['a stream', (pool, cells) => collect(pool.stream('yieldResult', [['mark', cells]]))],
    ['a broadcast', (pool, cells) => pool.broadcast('mark', [cells])],
    [
      'a split',
      (pool, cells) =>
        pool.split((_a, _b, cells) => ((cells[0] = 1), Atomics.notify(cells, 0)), 1, [cells]),
    ],
  ])('in %s', async (_, send) => {
    const [pool, cells] = [makePool(), sharedCells()]
    await pool.ready()
    const call = send(pool, cells)
    expectWhileBlocked({ cells }, 0)
    await call
  })

  test('in a nested call', async () => {
    expect(await makePool({ threads: 2 }).run('sendAndBlock')).toBe(1)
  })

  test('through a handle, to a thread that starts later', async () => {
    expect(await makePool().run('sendAndBlock', [makePool()])).toBe(1)
  })

  test('in a yielded value', async () => {
    let values = 0
    for await (const cells of makePool().stream('yieldAndBlock')) {
      Atomics.store(cells, 0, ++values)
      Atomics.notify(cells, 0)
    }
    expect(values).toBe(1)
  })
})

test('each of many buffers stays itself, on any thread, each time that it is sent', async () => {
  const [pool, buffers] = [makePool({ threads: 2 }), range(500).map(() => sharedCells())]
  for (const round of range(3)) {
    await Promise.all(buffers.map((cells, n) => pool.run('mark', [cells, n + round])))
    expect(buffers.map(([value]) => value - round)).toEqual(range(500))
    globalThis.gc()
  }
})

test('a buffer that has grown since it was last sent arrives at its new size', async () => {
  const [pool, { buffer }] = [makePool(), sharedCells({ maxByteLength: 64 })]
  const measure = () => pool.run((buffer) => buffer.byteLength, [buffer])
  expect([await measure(), buffer.grow(64), await measure()]).toEqual([4, undefined, 64])
})

test("a result's shared memory outlives the thread that made it", async () => {
  const pool = makePool()
  const result = pool.run(() => new Int32Array(new SharedArrayBuffer(4)).fill(7))
  await pool.close()
  expect([...(await result)]).toEqual([7])
})

describe('shared memory is freed once nobody holds it', () => {
  test.each([
    ['an argument', `await pool.run('id', [make()], { key: 0 })`],
    ['an argument of a blocking call', `pool.runSync('id', [make()])`],
    ['a result', `await pool.run(make)`],
    ["a map's args", `await Array.fromAsync(pool.map('id', [1, 2, 3], { args: [make()] }))`],
    [
      'the args of a nested split',
      `await pool.run('nestedSplit', ['splitSync', 'id', 8, [make()]])`,
    ],
    ['an argument of a cancelled call', `await abortQueued([make()])`],
    ['an argument of a thread that died', `await pool.run('exit', [1, make()]).catch(() => {})`],
  ])('as %s', async (_, use) => {
    const source = `const pool = new ThreadPool({ ...base, threads: 2 })
      const make = () => new Uint8Array(new SharedArrayBuffer(2 ** 27)).fill(1)
      async function abortQueued(args) {
        const controller = new AbortController()
        const busy = pool.broadcast('later', [20])
        const call = pool.run('id', args, { signal: controller.signal })
        controller.abort()
        await Promise.all([busy, call.catch(() => {})])
      }
      await pool.ready()
      const before = process.memoryUsage.rss()
      await (async () => { for (let n = 0; n < 2; n++) ${use} })()
      do {
        await delay(50)
        await pool.broadcast(() => gc())
        gc()
      } while (process.memoryUsage.rss() - before > 2 ** 26)
      console.log('freed')`
    expect(await script(source, ['--expose-gc'])).toEqual(printed('freed\n'))
  })
})
