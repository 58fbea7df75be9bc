// A value that does not fit fails its call, and not the process.

import { describe, expect, test } from 'vitest'
import { linuxHas, printed, script } from './helpers'

/** Makes a call with room for only so many more copies of `large`. */
const withRoomFor = (copies, threads, call) => `
  const pool = new ThreadPool({ ...base, threads: ${threads} })
  const SIZE = 2 ** 28
  const large = new Uint8Array(SIZE)
  await pool.broadcast((size) => void (globalThis.large = size && new Uint8Array(size)), [${threads} === 1 && SIZE])
  const status = process.getBuiltinModule('node:fs').readFileSync('/proc/self/status', 'utf8')
  const limit = 1024 * /VmSize:\\s*(\\d+)/.exec(status)[1] + ${copies} * SIZE
  process.getBuiltinModule('node:child_process').execFileSync('prlimit', ['--pid=' + process.pid, '--as=' + limit])
  try {
    ${call}
  } catch (error) {
    console.log(error instanceof Error, Atomics.load(cells, 0), await pool.run('add', [1, 2]))
  }`

// Only Linux has `/proc` and `prlimit`, which set the limit just above what the process has.
describe.skipIf(!linuxHas('prlimit'))('under a limit on memory', () => {
  const refused = printed('true 0 3\n')

  test('a broadcast that does not fit on every thread reaches none', async () => {
    const call = `await pool.broadcast('bump', [0, large])`
    expect(await script(withRoomFor(3.5, 6, call))).toEqual(refused)
  })

  test.each([
    ['an argument of run', `await pool.run('bump', [0, large])`],
    ['an argument of runSync', `pool.runSync('bump', [0, large])`],
    ['an item', `await pool.map('apply', [['bump', 0, large]]).next()`],
    ['a result', `await pool.run(() => globalThis.large)`],
    ['a yielded value', `await pool.stream(function* () { yield globalThis.large }).next()`],
    ['output', `await pool.run(() => process.stdout.write(globalThis.large))`],
  ])('%s that does not fit fails its call', async (_, call) => {
    expect(await script(withRoomFor(0.5, 1, call))).toEqual(refused)
  })

  test.each([1.5, 2.5])('an echo with room for %f copies does not abort', async (copies) => {
    const { status, stderr } = await script(
      withRoomFor(copies, 1, `await pool.run('echo', [large])`),
    )
    expect([status, stderr]).toEqual([0, ''])
  })
})
