import { expect, test } from 'vitest'
import { ARRIVED, code, COUNT, FREE, GATE, LOADED, makePool, occupy, range } from './helpers'
import { reasonOf, staysPending } from './helpers'

/** What the set-ups have noted on a thread that starts now. */
async function notesOfNewThread(pool) {
  await reasonOf(pool.run('exit', [1]))
  return pool.run('getNotes')
}

test('setup starts one thread if there is none, and runs on those that start later', async () => {
  const pool = makePool({ threads: 3 })
  await pool.setup('bump', [COUNT])
  expect([pool.read(LOADED), pool.read(COUNT)]).toEqual([1, 1])
  await pool.setup('note', ['ready'])
  expect(await pool.broadcast('getNotes')).toEqual(Array(3).fill(['ready']))
  expect(pool.read(COUNT)).toBe(3)
})

test('setup resolves when every started thread has finished it', async () => {
  const pool = makePool({ threads: 2 })
  await pool.ready()
  const release = await occupy(pool)
  const settingUp = pool.setup('bump', [COUNT])
  await pool.reaches(COUNT)
  expect(await staysPending(settingUp)).toBe(true)
  await Promise.all([release(), settingUp])
  expect(pool.read(COUNT)).toBe(2)
})

test('setup goes ahead of waiting calls of any priority', async () => {
  const pool = makePool()
  const release = await occupy(pool)
  const waiting = [{}, { priority: 'high' }, { key: 0 }].map((how) => pool.run('getNotes', [], how))
  const settingUp = pool.setup('note', ['first'])
  await Promise.all([release(), settingUp])
  expect(await Promise.all(waiting)).toEqual(Array(3).fill(['first']))
})

test('no call starts on a thread until its set-up has finished', async () => {
  const pool = makePool({ concurrency: 4 })
  const settingUp = pool.setup('noteAtGate', ['done', ARRIVED, GATE])
  await pool.reaches(ARRIVED)
  const calls = [pool.run('getNotes'), pool.broadcast('getNotes')]
  expect(await staysPending(Promise.race(calls))).toBe(true)
  pool.open(GATE)
  expect(await Promise.all([...calls, settingUp])).toMatchObject({ 0: ['done'], 1: [['done']] })
  expect(await notesOfNewThread(pool)).toEqual(['done'])
})

test("a set-up's args are kept as they were, and its target may be inline", async () => {
  const [pool, config] = [makePool(), { version: 1 }]
  const settingUp = pool.setup((config) => void (globalThis.config = config), [config])
  config.version = 2
  await settingUp
  await reasonOf(pool.run('exit', [1]))
  expect(await pool.run(() => globalThis.config)).toEqual({ version: 1 })
})

test('shared memory and host objects reach every later thread', async () => {
  const pool = makePool()
  const count = (cells, blob) => Atomics.add(cells, 63, blob.size)
  await pool.setup(count, [pool.cells, new Blob(['abc'])])
  await notesOfNewThread(pool)
  await notesOfNewThread(pool)
  expect(pool.read(63)).toBe(9)
})

test('a set-up that throws rejects, is not kept, and is not undone', async () => {
  const pool = makePool()
  pool.open(FREE)
  expect((await reasonOf(pool.setup('noteOrFail', ['tried']))).message).toBe('set-up failed')
  expect(await pool.run('getNotes')).toEqual(['tried'])
  expect(await notesOfNewThread(pool)).toEqual([])
})

test('a set-up that throws on one thread of two is not kept', async () => {
  const pool = makePool({ threads: 2 })
  await pool.ready()
  const failFirst = (cells) => Atomics.add(cells, 63, 1) === 0 && JSON.parse('{')
  expect(await reasonOf(pool.setup(failFirst, [pool.cells]))).toBeInstanceOf(SyntaxError)
  await pool.broadcast('id')
  await pool.recycle()
  await pool.broadcast('id')
  expect(pool.read(63)).toBe(2)
})

test('a set-up that throws on a later thread is a failed load', async () => {
  const pool = makePool({ threads: 2 })
  await pool.setup('noteOrFail', ['ready'])
  pool.open(FREE)
  const outcomes = await Promise.allSettled(
    range(2).map((key) => pool.run('getNotes', [], { key })),
  )
  expect(
    Object.fromEntries(outcomes.map((it) => [it.status, it.value ?? it.reason])),
  ).toMatchObject({
    fulfilled: ['ready'],
    rejected: { ...code('LOAD'), cause: { message: 'set-up failed' } },
  })
})

test('set-ups replay in the order given', async () => {
  const pool = makePool()
  pool.open(GATE)
  await Promise.all([
    pool.setup('noteToo', [1]),
    pool.setup('noteAtGate', [2, ARRIVED, GATE]),
    pool.setup('note', [3]),
  ])
  expect(await pool.run('getNotes')).toEqual([1, 2, 3])
  expect(await notesOfNewThread(pool)).toEqual([1, 2, 3])
})

test('a set-up takes the place of one with the same target, if it succeeds', async () => {
  const pool = makePool()
  await pool.setup('noteOrFail', ['old'])
  await pool.setup('note', ['other'])
  await pool.setup('noteOrFail', ['new'])
  pool.open(FREE)
  await reasonOf(pool.setup('noteOrFail', ['failed']))
  Atomics.store(pool.cells, FREE, 0)
  expect((await notesOfNewThread(pool)).sort()).toEqual(['new', 'other'])
})

test('a set-up has no pool, and does not count towards recycling', async () => {
  const pool = makePool({ recycle: { calls: 2 } })
  await pool.setup('noteHasPool')
  const calls = [pool.run('getNotes'), pool.run('hasPool')]
  expect(await Promise.all(calls)).toEqual([[false], true])
  expect(new Set(await Promise.all([pool.run('id'), pool.run('id')])).size).toBe(1)
})

test.each([
  ['NO_EXPORT', (pool) => pool.setup('missing')],
  ['WORKER_DIED', (pool) => pool.setup('exit', [1])],
])('a set-up that fails with %s leaves the pool working', async (name, setUp) => {
  const pool = makePool()
  await pool.ready()
  expect(await reasonOf(setUp(pool))).toMatchObject(code(name))
  expect(await notesOfNewThread(pool)).toEqual([])
})

test('a forced close rejects a set-up, and so does a closed pool', async () => {
  const pool = makePool()
  const settingUp = reasonOf(pool.setup('suspend', [ARRIVED, GATE]))
  await pool.reaches(ARRIVED)
  const closing = pool.close({ force: true })
  expect(await settingUp).toMatchObject(code('CLOSED'))
  pool.open(GATE)
  await closing
  expect(await reasonOf(pool.setup('id'))).toMatchObject(code('CLOSED'))
})
