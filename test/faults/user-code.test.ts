// What the user's code changes or calls in the middle of the pool's work does not reach the pool.

import { createHook } from 'node:async_hooks'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { describe, expect, onTestFinished, test } from 'vitest'
import { compute, everyWay, kinds, makeActor, makePool, printed, reasonOf, script } from './helpers'

const ASKED = 0

describe('threads see options as they were at construction', () => {
  test('workerData, however late they start', async () => {
    const workerData = { nested: { version: 1 } }
    const pool = makePool({ threads: 2, workerData })
    workerData.nested.version = 2
    await reasonOf(pool.run('exit', [1]))
    workerData.nested.version = 3
    const original = { nested: { version: 1 } }
    expect(await pool.broadcast('getWorkerData')).toEqual([original, original])
  })

  test("an actor's workerData and args", async () => {
    const data = { version: 1 }
    const actor = makeActor({ workerData: data, args: [data] })
    data.version = 2
    expect(await actor.run('getWorkerData')).toEqual({ version: 1 })
    expect(await actor.run('constructedWith')).toEqual([{ version: 1 }])
  })

  test('env and execArgv', async () => {
    const [env, execArgv] = [{ VERSION: '1' }, ['--no-deprecation']]
    const pool = makePool({ env, execArgv })
    env.VERSION = '2'
    execArgv.pop()
    expect(await pool.run(() => [process.env.VERSION, process.noDeprecation])).toEqual(['1', true])
  })
})

test.each(kinds)('%s throws at construction for workerData that cannot be cloned', (_, make) => {
  expect(() => make({ workerData: { callback() {} } })).toThrow(
    expect.objectContaining({ name: 'DataCloneError' }),
  )
})

function whenWorkerStarts(listener) {
  subscribe('worker_threads', listener)
  return () => unsubscribe('worker_threads', listener)
}

function whenResourceIsMade(init) {
  const hook = createHook({ init }).enable()
  return () => hook.disable()
}

describe.each([
  ['a subscriber to worker_threads', whenWorkerStarts],
  ['an async hook', whenResourceIsMade],
])('when %s calls another pool', (_, listen) => {
  /** Gives a function that stops the calls, and checks them. */
  async function interfere() {
    const other = makePool()
    await other.ready()
    const calls = []
    let inside = false
    const stop = listen(() => {
      if (inside || calls.length === 100) return
      inside = true
      calls.push(other.run('echo', [{ theirs: 'other text' }]))
      inside = false
    })
    onTestFinished(() => void stop())
    return async () => {
      stop()
      expect(calls).not.toHaveLength(0)
      for (const call of calls) expect(await call).toEqual({ theirs: 'other text' })
    }
  }

  test('an actor gets its own arguments', async () => {
    const check = await interfere()
    const actor = makeActor({ args: [{ mine: 'own text' }] })
    expect(await actor.run('constructedWith')).toEqual([{ mine: 'own text' }])
    await check()
  })

  test.each(everyWay)('the %s that starts a thread gets its own arguments', async (_, call) => {
    const check = await interfere()
    expect(await call(makePool(), 'echo', [{ mine: 'own text' }])).toEqual({ mine: 'own text' })
    await check()
  })
})

test('stats runs no main function', async () => {
  const pool = makePool()
  await pool.ready()
  let runs = 0
  const outcome = pool.run('askMany', ['note', 1, ASKED], { main: { note: () => ++runs } })
  pool.blockUntil(ASKED)
  compute(20)
  pool.stats()
  expect(runs).toBe(0)
  expect(await outcome).toEqual([1])
})

test.each([
  ['calls', `for (let n = 0; n < 8; n++) pool.run('hold', [0, 1])`],
  ['a map', `pool.map('echo', [1, 2, 3, 4]).next()`],
  ['a broadcast', `pool.broadcast('id')`],
  [
    'a call whose thread has died',
    `await pool.broadcast('id')
    for (let n = 0; n < 8; n++) pool.run('endAs', ['exit', 0, 1])
    await reaches(0, 4)
    Atomics.store(cells, 1, 1)
    Atomics.notify(cells, 1)
    Atomics.wait(cells, 2, 0, 200)`,
  ],
])('process.exit starts no thread for %s', async (_, use) => {
  const source = `const pool = new ThreadPool({ ...base, threads: 4 })
    const { subscribe } = await import('node:diagnostics_channel')
    ${use}
    subscribe('worker_threads', () => console.log('started'))
    process.exit()`
  expect(await script(source)).toEqual(printed(''))
})

test('process.exit runs no main function', async () => {
  const source = `const pool = new ThreadPool(base)
    await pool.run('id')
    pool.run('askMany', ['note', 1, 0], { main: { note: () => console.log('ran') } })
    Atomics.wait(cells, 0, 0)
    Atomics.wait(cells, 1, 0, 20)
    process.exit()`
  expect(await script(source)).toEqual(printed(''))
})
