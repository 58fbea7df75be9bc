import { AsyncLocalStorage } from 'node:async_hooks'
import { describe, expect, test } from 'vitest'
import { runTask } from 'wakepool'
import { code, makePool, reasonOf, until, ways } from './helpers'

const blockingWays = [
  ways[1],
  ['a task under runTask', async (pool, ...rest) => runTask(pool.task(...rest)).value],
]

describe.each(['askMain', 'askMainSync'])('%s', (target) => {
  describe.each([...ways, blockingWays[1]])('through %s', (_, call) => {
    test("runs a function on the caller's thread, in the call's context", async () => {
      const storage = new AsyncLocalStorage()
      const main = { join: (a, b) => `${storage.getStore()} ${a} ${b.byteLength}` }
      const args = ['join', ['a', new SharedArrayBuffer(4)]]
      const pool = makePool()
      await pool.ready()
      expect(await storage.run('mine', () => call(pool, target, args, { main }))).toBe('mine a 4')
    })

    test('passes on its failures', async () => {
      const pool = makePool()
      const main = { fail: () => JSON.parse('{'), unsendable: () => () => {} }
      const failure = (name) => reasonOf(call(pool, target, [name], { main }))
      expect(await failure('fail')).toBeInstanceOf(SyntaxError)
      expect(await failure('unsendable')).toMatchObject({ name: 'DataCloneError' })
      expect(await failure('toString')).toMatchObject({
        ...code('NO_EXPORT'),
        message: expect.stringMatching(/fail, unsendable/),
      })
      expect(await reasonOf(call(pool, target, ['any']))).toMatchObject(code('NO_EXPORT'))
    })
  })

  test('waits for an async function', async () => {
    const main = { later: async () => 'later' }
    expect(await makePool().run(target, ['later'], { main })).toBe('later')
  })

  describe.each(blockingWays)('while %s blocks', (_, call) => {
    test('its own async function is refused, and the pool goes on', async () => {
      const pool = makePool({ grace: Infinity })
      const main = { later: async () => {} }
      expect(await reasonOf(call(pool, target, ['later'], { main }))).toMatchObject(
        code('NEEDS_EVENT_LOOP'),
      )
      expect(await call(pool, 'add', [1, 2])).toBe(3)
    })

    test('it does not wait behind a call that needs the event loop', async () => {
      const pool = makePool()
      const other = pool.run(target, ['later'], { main: { later: async () => 'unharmed' } })
      expect(await reasonOf(call(pool, 'id'))).toMatchObject(code('NEEDS_EVENT_LOOP'))
      expect(await other).toBe('unharmed')
    })

    test('it goes on if another thread is free', async () => {
      const pool = makePool({ threads: 2 })
      const other = pool.run(target, ['later'], { main: { later: async () => 'unharmed' } })
      expect([await call(pool, 'later', [60, 'done']), await other]).toEqual(['done', 'unharmed'])
    })
  })

  test('a function that blocks on the thread which waits for it gets an error', async () => {
    const pool = makePool()
    const main = { again: () => pool.runSync('id') }
    expect(await reasonOf(pool.run(target, ['again'], { main }))).toMatchObject(
      code('NEEDS_EVENT_LOOP'),
    )
  })

  test('cancelling frees a call that waits for an answer', async () => {
    const pool = makePool({ grace: Infinity })
    const controller = new AbortController()
    let asked = false
    const main = { never: () => new Promise(() => (asked = true)) }
    const call = reasonOf(pool.run(target, ['never'], { main, signal: controller.signal }))
    await until(() => asked)
    controller.abort('enough')
    expect([await call, await pool.run('add', [1, 2])]).toEqual(['enough', 3])
  })
})

test('a blocking call goes on past an async function that it does not await', () => {
  expect(makePool().runSync('tellMain', ['log'], { main: { log: async () => {} } })).toBe('went on')
})

test('a blocking call goes on with the answer that wins a race against an async function', () => {
  const pool = makePool()
  const main = { slow: () => new Promise(() => {}), quick: () => 'quick' }
  for (let round = 0; round < 8; round++) {
    expect(pool.runSync('raceMainThenCompute', ['slow', 'quick'], { main })).toBe('quick')
  }
})

test("a blocking call on one pool serves another pool's functions", async () => {
  const [asking, blocked] = [makePool(), makePool()]
  const other = asking.run('askMain', ['open'], { main: { open: () => blocked.open(1) } })
  expect(blocked.runSync('hold', [0, 1])).toBeTypeOf('number')
  await other
})

test('functions run in the order asked, even if they read the stats', async () => {
  const pool = makePool()
  await pool.ready()
  const seen = []
  const main = { note: (n) => void (pool.stats(), seen.push(n)) }
  const call = pool.run('askMany', ['note', 5000, 0], { main })
  pool.blockUntil(0)
  await call
  expect(seen).toEqual(Array.from({ length: 5000 }, (_, n) => n))
})

test('cancelling a call spares its thread, whatever is chained on its questions', async () => {
  const pool = makePool()
  const thread = await pool.run('id')
  const controller = new AbortController()
  const main = { never: () => new Promise(() => controller.abort('enough')) }
  const options = { main, signal: controller.signal }
  expect(await reasonOf(pool.run('chainOnMain', ['never', 0], options))).toBe('enough')
  await pool.reaches(0)
  expect([await pool.run('later', [5]), await pool.run('id')]).toEqual([undefined, thread])
})

test('a question that comes after its call was cancelled still settles', async () => {
  const pool = makePool()
  await pool.ready()
  const controller = new AbortController()
  const options = { main: { unheard: () => expect.unreachable() }, signal: controller.signal }
  const calls = [reasonOf(pool.run('chainOnMain', ['unheard', 0], options)), pool.run('bump', [1])]
  pool.blockUntil(1)
  controller.abort('enough')
  await pool.reaches(0)
  expect(await Promise.all(calls)).toEqual(['enough', 1])
})
