// Calls that a target makes on its own pool, through `currentCall().pool`.

import { describe, expect, test } from 'vitest'
import { ARRIVED, code, FREE, GATE, makeActor, makePool, occupy, queuedWays } from './helpers'
import { range, reasonOf, staysPending } from './helpers'

const WAYS = queuedWays.map(([name]) => name)

test("an actor's call has no pool", async () => {
  expect([await makeActor().run('hasPool'), await makePool().run('hasPool')]).toEqual([false, true])
})

describe.each([1, 2, 4])('with %i threads', (threads) => {
  test.each(['fibonacci', 'fibonacciSync'])('several recursions of %s end', async (target) => {
    const pool = makePool({ threads })
    expect(await Promise.all(range(6).map(() => pool.run(target, [14])))).toEqual(
      Array(6).fill(377),
    )
    expect(pool.runSync(target, [10])).toBe(55)
  })

  test('a nested stream is read to its end', async () => {
    expect(await makePool({ threads }).run('sumNestedStream', [5000])).toBe((5000 * 4999) / 2)
  })

  test('a large recursion holds few calls at a time, and seldom crosses threads', async () => {
    const pool = makePool({ threads })
    await pool.ready()
    const { calls, most, moved } = await pool.run('tree', [16])
    expect(calls).toBe(2 ** 17 - 1)
    expect(most).toBeLessThan(calls / 100)
    expect(moved).toBeLessThan(calls / 20)
  })
})

describe.each(WAYS)('a nested %s', (way) => {
  test('gives its result or its error, on one thread', async () => {
    const pool = makePool()
    expect(await pool.run('nested', [way, 'add', [1, 2]])).toBe(3)
    expect((await reasonOf(pool.run('nested', [way, 'failInWorker', ['no']]))).message).toBe('no')
  })

  test("has its outermost call's main and context, and is not wrapped by around", async () => {
    const pool = makePool({ context: () => 'outermost', around: 'logEnd' })
    const twice = (...call) => ['run', 'nested', [way, ...call]]
    expect(await pool.run('nested', twice('getContext'))).toBe('outermost')
    expect(
      await pool.run('nested', twice('askMainSync', ['one']), { main: { one: () => 1 } }),
    ).toBe(1)
    expect(await pool.run('getLog')).toEqual(['nested ended', 'nested ended'])
  })

  test('takes no priority, main, context or key of its own', async () => {
    const pool = makePool()
    for (const [name, value] of Object.entries({
      priority: 'high',
      main: {},
      context: 1,
      key: 0,
    })) {
      const error = await reasonOf(pool.run('nested', [way, 'id', [], { [name]: value }]))
      expect(error).toMatchObject({ name: 'TypeError', message: expect.stringContaining(name) })
    }
  })
})

test('a nested call after its parent has ended is a TypeError', async () => {
  const pool = makePool()
  await pool.run('keepPool')
  expect(await pool.run(() => typeof globalThis.pool.run)).toBe('function')
  expect(await reasonOf(pool.run(() => globalThis.pool.run('id')))).toBeInstanceOf(TypeError)
  expect(await reasonOf(pool.run(() => globalThis.pool.runSync('id')))).toBeInstanceOf(TypeError)
})

test("a parent's slot is not filled with another outermost call", async () => {
  const pool = makePool()
  const parent = pool.run('nested', ['run', 'suspend', [ARRIVED, GATE]])
  await Promise.race([parent, pool.reaches(ARRIVED)])
  const other = pool.run('nested', ['run', 'id'], { priority: 'high' })
  expect(await staysPending(other)).toBe(true)
  pool.open(GATE)
  expect(await other).toBe(await parent)
})

test('a blocked thread starts only the call that it is blocked on, and its descendants', async () => {
  expect(await makePool({ concurrency: 4 }).run('blockBesideSibling')).toEqual([1, 2])
})

test('blocking recursion that is too deep is a RangeError, and the thread lives', async () => {
  const pool = makePool()
  expect(await reasonOf(pool.run('descend', [1e6]))).toBeInstanceOf(RangeError)
  expect(await pool.run('descend', [100])).toBe(100)
  expect(pool.stats()).toMatchObject({ restarts: 0, running: 0, queued: 0 })
})

test('a nested call starts another thread, which takes it while its parent computes', async () => {
  expect(await makePool({ threads: 2 }).run('forkAndBlock')).toBe(1)
})

test.each([
  [
    'normal',
    'before an older call of their priority',
    ['low', 'normal'],
    [1, 2, 3, 'normal', 'low'],
  ],
  ['low', 'at the priority of their outermost call', ['low', 'normal'], ['normal', 1, 2, 3, 'low']],
])(
  'a free thread takes %s nested calls shallowest first, %s',
  async (priority, _, others, order) => {
    const pool = makePool({ threads: 2 })
    const held = pool.run('hold', [FREE, FREE + 1], { key: 1 })
    await Promise.race([held, pool.reaches(FREE)])
    const parent = pool.run('leaveAtEachLevel', [3], { key: 0, priority })
    const notes = others.map((priority) => pool.run('note', [priority], { key: 1, priority }))
    await Promise.race([parent, pool.reaches(ARRIVED)])
    pool.open(FREE + 1)
    await Promise.all(notes)
    expect(await pool.run('getNotes', [], { key: 1 })).toEqual(order)
    pool.open(GATE)
    await parent
  },
)

describe('as part of their outermost call, nested calls', () => {
  async function startParent(pool) {
    const parent = pool.run('nestedAtGate', ['run', 'fibonacci', [10]])
    await pool.reaches(ARRIVED)
    return () => (pool.open(GATE), parent)
  }

  test('are accepted by a full queue', async () => {
    expect(await makePool({ maxQueue: 0 }).run('fibonacci', [10])).toBe(55)
  })

  test('do not count towards recycling', async () => {
    const pool = makePool({ recycle: { calls: 3 } })
    const first = await pool.run('id')
    await pool.run('fibonacci', [10])
    expect(await pool.run('id')).toBe(first)
  })

  test('run on a thread that has started its last call', async () => {
    expect(await makePool({ recycle: { calls: 1 } }).run('fibonacci', [10])).toBe(55)
  })

  test.each([
    ['a set-up', (pool) => pool.setup('id')],
    ['recycle', (pool) => pool.recycle()],
    ['close', (pool) => pool.close()],
    ['close with cancelQueued', (pool) => pool.close({ cancelQueued: true })],
  ])('run while %s waits for that call', async (_, begin) => {
    const pool = makePool()
    const finish = await startParent(pool)
    const waiting = begin(pool)
    expect(await finish()).toBe(55)
    await waiting
  })

  test('that are waiting are spared by cancelQueued', async () => {
    const pool = makePool()
    const parent = pool.run('onOtherThread', ['add', [1, 2]])
    await Promise.race([parent, pool.reaches(FREE)])
    const closing = pool.close({ cancelQueued: true })
    pool.open(FREE + 1)
    expect(await parent).toBe(3)
    await closing
  })
})

describe('a blocking nested call throws NEEDS_EVENT_LOOP', () => {
  const refusal = { ...code('NEEDS_EVENT_LOOP'), message: expect.stringMatching(/await/i) }

  test.each([
    ['returns a promise', 'later', [1]],
    ['is async and does not wait', 'fibonacci', [1]],
    ['returns a generator', 'asTask', ['name']],
    ['is exported as a promise', 'promised', [1]],
  ])('if its target %s', async (_, target, args) => {
    const pool = makePool()
    // An export whose promise has resolved is refused all the same.
    await pool.run(target, args)
    expect(await reasonOf(pool.run('nested', ['runSync', target, args]))).toMatchObject(refusal)
  })

  test('if another thread ran the target', async () => {
    const pool = makePool({ threads: 2 })
    expect(await reasonOf(pool.run('splitWithPromiseElsewhere'))).toMatchObject(refusal)
  })
})

test('a nested call does not wait behind a full queue of others', async () => {
  const pool = makePool({ threads: 2, maxQueue: 2 })
  const release = await occupy(pool, { key: 0 })
  const waiting = Promise.allSettled(range(5).map(() => pool.run('id', [], { key: 0 })))
  expect(await pool.run('fibonacci', [10])).toBe(55)
  await Promise.all([release(), waiting])
})
