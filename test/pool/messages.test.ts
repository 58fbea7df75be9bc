// What a failure tells its reader: the option and the value, or what to do next.

import { describe, expect, test } from 'vitest'
import { Actor, Channel, group, race, runTask, ThreadPool, timeout } from 'wakepool'
import { WakepoolError, yieldNow } from 'wakepool'
import { explore } from 'wakepool/testing'
import { never, source } from '../task/helpers'
import { code, collect, makePool, reasonOf, sharedPool, work } from './helpers'

const shared = sharedPool()
const failureOf = (action) => reasonOf((async () => action())())

function* slowToDrop() {
  try {
    yield* never()
  } finally {
    yield* yieldNow()
  }
}

function* waitsForCancelled(g) {
  const child = g.spawn(never())
  child.cancel()
  yield* child
}

function fullPool() {
  const pool = makePool({ maxQueue: 0 })
  pool.run('suspend', [0, 1]).catch(() => {})
  return pool
}

const closed = (it) => (it.close(), it)
const main = { later: async () => {} }

test.each([
  ['CLOSED', /pool or actor is closed.*make a new one/, () => closed(makePool()).run('id')],
  ['CLOSED', /channel is closed.*before closing/, () => closed(new Channel()).trySend(1)],
  ['QUEUE_FULL', /maxQueue \(0\).*raise it/, () => fullPool().run('id')],
  [
    'LOAD',
    /missing\.mjs did not load.*Check the module option/s,
    () => makePool({ module: 'missing.mjs' }).run('a'),
  ],
  ['NO_EXPORT', /"missing".*Those that exist/, () => shared.run('missing')],
  ['WORKER_DIED', /code 3.*Return or throw instead/, () => makePool().run('exit', [3])],
  ['TIMEOUT', /Allow more time/, () => shared.run('awaitAbort', [0, 1], { timeout: 1 })],
  ['TIMEOUT', /Raise the timeout/, () => runTask(timeout(source(2), { polls: 1 }))],
  ['CANCELLED', /Do not wait for it, or catch/, () => runTask(group(waitsForCancelled))],
  ['DEADLOCK', /run it with runAsync/, () => runTask(never())],
  ['NEEDS_EVENT_LOOP', /await run\(\)/, () => makePool().runSync('askMain', ['later'], { main })],
  ['SUSPENDED_IN_DROP', /clean up without waiting/, () => runTask(race([slowToDrop, source(1)]))],
  ['RACE', /Replay it with/, () => explore(() => JSON.parse('{'))],
])('%s is a WakepoolError that says %s', async (kind, advice, action) => {
  const error = await failureOf(action)
  expect(error).toBeInstanceOf(WakepoolError)
  expect(error).toMatchObject({ ...code(kind), message: expect.stringMatching(advice) })
})

test.each([
  ['concurrency', 1.5, RangeError],
  ['concurrency', 'many', TypeError],
  ['maxQueue', -1, RangeError],
  ['maxQueue', 'none', TypeError],
  ['idleTimeout', -2, RangeError],
  ['minThreads', 0.5, RangeError],
  ['grace', -3, RangeError],
  ['grace', null, TypeError],
  ['env', 7, TypeError],
  ['execArgv', '--flag', TypeError],
  ['resourceLimits', 64, TypeError],
])('a pool names the option %s and its value %j', async (name, value, type) => {
  const error = await failureOf(() => new ThreadPool({ [name]: value }))
  expect(error).toBeInstanceOf(type)
  expect(error.message).toMatch(new RegExp(`^${name} .* not '?${value}'?$`))
})

describe.each(
  Object.entries({
    run: (options) => shared.run('id', [], options),
    runSync: (options) => shared.runSync('id', [], options),
    task: (options) => runTask(shared.task('id', [], options)),
    map: (options) => collect(shared.map('id', [1], options)),
    stream: (options) => collect(shared.stream('count', [1], options)),
  }),
)('%s', (_, call) => {
  test.each([
    [{ timeout: -1 }, RangeError, /^timeout .* not -1/],
    [{ timeout: '1' }, TypeError, /^timeout .* not '1'/],
    [{ signal: 7 }, TypeError, /^signal .* not 7/],
    [{ retries: 1 }, TypeError, /^Unknown option retries/],
  ])('refuses %j', async (options, type, message) => {
    const error = await failureOf(() => call(options))
    expect([error.constructor, error.message]).toEqual([type, expect.stringMatching(message)])
  })

  test('reads only own options', async () => {
    expect(await call(Object.create({ timeout: -1, retries: 1 }))).toBeDefined()
  })
})

test('close refuses an unknown option, and closes nothing', async () => {
  await expect(shared.close({ forced: true })).rejects.toThrow(/^Unknown option forced/)
  expect(await shared.run('add', [1, 2])).toBe(3)
})

test('an actor and explore read only own options, and take undefined for the default', async () => {
  const over = (own) => Object.assign(Object.create({ grace: -1, maxSteps: -1, other: 1 }), own)
  const cells = new Int32Array(1)
  const actor = new Actor(
    over({ module: work, name: 'Counter', workerData: { cells }, args: undefined }),
  )
  expect(await actor.run('add', [1]).finally(() => actor.close())).toBe(1)
  const options = over({ runs: undefined, seed: undefined, exhaustive: undefined })
  expect(await explore(() => {}, options)).toEqual({ runs: 1000, exhausted: false })
})
