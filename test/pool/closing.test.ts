import { describe, expect, test } from 'vitest'
import { code, makePool, reasonOf, tempFile, ways } from './helpers'

const [ARRIVED, GATE, COUNT] = [0, 1, 2]

test.each(ways)('close lets accepted calls finish, and refuses %s', async (_, call) => {
  const pool = makePool()
  const calls = [pool.run('hold', [ARRIVED, GATE]), pool.run('echo', ['queued'])]
  const closing = pool.close()
  expect(await reasonOf(call(pool, 'id'))).toMatchObject(code('CLOSED'))
  pool.open(GATE)
  await closing
  expect(await calls[1]).toBe('queued')
  expect(pool.stats()).toMatchObject({ threads: 0, completed: 2, refused: 1 })
})

test('force rejects running and queued calls, also during an earlier close', async () => {
  const pool = makePool({ grace: Infinity })
  const calls = [pool.run('spinForever', [ARRIVED]), pool.run('bump', [COUNT])].map(reasonOf)
  await pool.reaches(ARRIVED)
  await Promise.all([pool.close(), pool.close({ force: true })])
  expect(await Promise.all(calls)).toMatchObject([code('CLOSED'), code('CLOSED')])
  expect(pool.read(COUNT)).toBe(0)
})

test('a closed pool answers everything, even after another has been made', async () => {
  const pool = makePool()
  await pool[Symbol.asyncDispose]()
  const other = makePool()
  await pool.close()
  await pool.close({ force: true })
  for (const refused of [
    pool.ready(),
    pool.broadcast('id'),
    pool.map('id', [1]).next(),
    pool.stream('count').next(),
  ]) {
    expect(await reasonOf(refused)).toMatchObject(code('CLOSED'))
  }
  expect(await other.run('add', [1, 2])).toBe(3)
})

test('close checks its options', async () => {
  await expect(makePool().close({ force: 1 })).rejects.toThrow(/force must be true or false/)
})

describe('close ends a thread', () => {
  test.each([
    ['with an interval', 'setInterval(() => {}, 1e6)'],
    ['that never finishes loading', 'await new Promise(() => {})'],
    ['that spins as it loads', 'for (;;);'],
    ['that spins in a timer', 'setImmediate(() => { for (;;); })'],
    ['that spins as it exits', 'process.on("exit", () => { for (;;); })'],
  ])('%s', async (_, source) => {
    const arrive = `Atomics.add((await import('node:worker_threads')).workerData.cells, 0, 1)\n`
    const pool = makePool({ module: tempFile('stubborn.mjs', arrive + source) })
    pool.ready()
    await pool.reaches(ARRIVED)
    await pool.close()
    expect(pool.stats().threads).toBe(0)
  })
})
