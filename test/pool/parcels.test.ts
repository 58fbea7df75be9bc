// A thread that has just ended a call gets the next parcel at once, and any other gets it later.
// Runs of calls take both ways.

import { MessageChannel } from 'node:worker_threads'
import { expect, test } from 'vitest'
import { makePool, reasonOf, script } from './helpers.js'

const move = (pool, n) => {
  const cell = Int32Array.of(n)
  const result = pool.run('echo', [cell], { transfer: [cell.buffer] })
  expect(cell.length).toBe(0)
  return result
}

test.each([1, 2])('each call gets its own transfer on %i threads', async (threads) => {
  const pool = makePool({ threads })
  for (let size = 1; size < 80; size++) {
    const numbers = Array.from({ length: size }, (_, n) => size * 100 + n)
    const results = await Promise.all(numbers.map((n) => move(pool, n)))
    expect(results.map(([n]) => n)).toEqual(numbers)
  }
})

test('a transfer that fails detaches nothing, and leaves later ones in step', async () => {
  const pool = makePool()
  const { port1: spent } = new MessageChannel()
  structuredClone(spent, { transfer: [spent] }).close()
  for (let n = 0; n < 500; n++) {
    const store = new ArrayBuffer(8)
    const failed = reasonOf(pool.run('bump', [0, spent, store], { transfer: [store, spent] }))
    expect((await move(pool, n))[0]).toBe(n)
    expect([(await failed).name, store.byteLength]).toEqual(['DataCloneError', 8])
  }
  expect(pool.read(0)).toBe(0)
  expect(pool.stats()).toMatchObject({ completed: 500, failed: 500, queued: 0 })
})

test('a transfer does not wait behind a long call that followed short ones', async () => {
  const pool = makePool({ threads: 2 })
  await pool.ready()
  for (let gate = 1; gate < 20; gate++) {
    for (let n = 0; n < 50; n++) await move(pool, n)
    const store = new ArrayBuffer(8)
    const held = pool.run('hold', [0, gate, store], { transfer: [store] })
    expect((await move(pool, gate))[0]).toBe(gate)
    pool.open(gate)
    await held
  }
})

test('a call that overflows the stack leaves none of its bytes to the next', async () => {
  const source = `const pool = new ThreadPool(1)
    const text = 'x'.repeat(5000)
    const arrays = Array.from({ length: 700 }, (_, n) => new Uint16Array(5000).fill(n))
    const first = (array) => array[0]
    // Without a text, so that the code for one is still to be compiled, which takes much stack.
    await pool.run(first, [arrays[0], 0])
    const calls = []
    let next = 0
    function descend() {
      try { descend() } catch {}
      if (next === arrays.length) return
      const n = next++
      calls[n] = pool.run(first, [arrays[n], text])
    }
    process.on('unhandledRejection', () => {})
    descend()
    const verdicts = await Promise.all(calls.map((call, n) =>
      call.then((got) => (got === n ? 'right' : 'wrong'), () => 'failed')))
    console.log([...new Set(verdicts.filter(Boolean))].sort().join())`
  expect(await script(source)).toMatchObject({ status: 0, stdout: 'failed,right\n' })
})
