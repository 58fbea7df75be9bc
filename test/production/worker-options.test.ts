import { closeSync, fstatSync, statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { makePool, module } from './helpers'

test('threadName and argv reach each thread', async () => {
  const pool = makePool({ threads: 2, threadName: 'renderer', argv: ['--fast', 7] })
  const seen = await pool.broadcast(() => [
    process.getBuiltinModule('node:worker_threads').threadName,
    ...process.argv.slice(2),
  ])
  expect(seen).toEqual(Array(2).fill(['renderer', '--fast', '7']))
})

describe('a file that a thread left open', () => {
  function isOpen(descriptor) {
    try {
      return fstatSync(descriptor).ino === statSync(module).ino
    } catch {
      return false
    }
  }

  test.each([
    [undefined, false],
    [false, true],
  ])('with trackUnmanagedFds: %s, outlives it: %s', async (trackUnmanagedFds, outlives) => {
    const pool = makePool({ trackUnmanagedFds })
    const descriptor = await pool.run('openFile')
    await pool.close()
    expect(isOpen(descriptor)).toBe(outlives)
    if (outlives) closeSync(descriptor)
  })
})
