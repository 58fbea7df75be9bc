// No call waits while a started thread is free, whatever came before it.

import { describe, expect, test } from 'vitest'
import { makePool } from './helpers'

const [ARRIVED, GATE, COUNT] = [0, 1, 2]
const times = (length, make) => Array.from({ length }, (_, index) => make(index))

describe.each([1, 4, Infinity])('at concurrency %d, with a busy owner', (concurrency) => {
  test('long calls behind a burst of tiny ones reach every thread', async () => {
    const pool = makePool({ threads: 3, concurrency })
    await pool.ready()
    for (let round = 0; round < 30; round++) {
      pool.cells.fill(0)
      const tiny = times(40 * round, () => pool.run('add', [1, 2]))
      const long = times(3, () => pool.run('hold', [ARRIVED, GATE]))
      pool.blockUntil(ARRIVED, 3)
      pool.open(GATE)
      expect(new Set(await Promise.all(long)).size).toBe(3)
      await Promise.all(tiny)
    }
  })

  test('a long call within a burst holds up none of the rest', async () => {
    const pool = makePool({ threads: 2, concurrency })
    await pool.ready()
    for (let round = 0; round < 30; round++) {
      pool.cells.fill(0)
      const calls = times(1001, (n) =>
        n === 33 * round ? pool.run('hold', [ARRIVED, GATE]) : pool.run('bump', [COUNT]),
      )
      pool.blockUntil(COUNT, 1000)
      pool.open(GATE)
      await Promise.all(calls)
      expect([pool.read(ARRIVED), pool.read(COUNT)]).toEqual([1, 1000])
    }
  })
})

test('runSync takes its turn behind the calls that were made before it', async () => {
  const pool = makePool()
  const earlier = times(1000, () => pool.run('bump', [COUNT]))
  expect(pool.runSync('bump', [COUNT])).toBe(1001)
  await Promise.all(earlier)
})
