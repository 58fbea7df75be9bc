import { setImmediate as turn } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { ARRIVED, code, collect, FREE, kinds, makePool, occupy, range, reasonOf } from './helpers'
import { staysPending, until } from './helpers'

describe.each(kinds)('room on %s', (_, make) => {
  /** A blocked thread with a full queue. Each function in `leave` frees one place. */
  async function makeFull(maxQueue = 2) {
    const pool = make({ concurrency: 1, maxQueue })
    const release = await occupy(pool)
    const leave = range(maxQueue).map(() => {
      const controller = new AbortController()
      pool.run('id', [], { signal: controller.signal }).catch(() => {})
      return () => controller.abort()
    })
    return { pool, release, leave }
  }

  test('resolves while there is a place', async () => {
    await expect(make({ concurrency: 1, maxQueue: 0 }).room()).resolves.toBeUndefined()
  })

  test('waits for the running call where nothing may queue', async () => {
    const { pool, release } = await makeFull(0)
    const room = pool.room()
    expect(await staysPending(room)).toBe(true)
    await Promise.all([release(), room])
    expect(await pool.run('add', [1, 2])).toBe(3)
  })

  test('resolves its waiters in order, one for each free place', async () => {
    const { pool, release, leave } = await makeFull()
    const admitted = []
    const calls = range(4).map((n) => pool.room().then(() => pool.run('echo', [admitted.push(n)])))
    for (const [index, free] of leave.entries()) {
      free()
      await until(() => admitted.length > index)
      await staysPending(Promise.all(calls))
      expect(admitted).toEqual(range(index + 1))
    }
    release()
    await Promise.all(calls)
    expect(admitted).toEqual(range(4))
  })

  test('promises a place to one call only', async () => {
    const { pool, release, leave } = await makeFull()
    leave[0]()
    await pool.room()
    const accepted = pool.run('add', [1, 2])
    expect(await reasonOf(pool.run('id'))).toMatchObject(code('QUEUE_FULL'))
    release()
    expect(await accepted).toBe(3)
  })

  test('rejects at an abort, and leaves the place to the next waiter', async () => {
    const { pool, release, leave } = await makeFull()
    const controller = new AbortController()
    const [first, second] = [pool.room({ signal: controller.signal }), pool.room()]
    controller.abort('enough')
    expect(await reasonOf(first)).toBe('enough')
    leave[0]()
    await second
    expect(await reasonOf(pool.room({ signal: controller.signal }))).toBe('enough')
    await release()
  })

  test('rejects at close, and after it', async () => {
    const { pool, release } = await makeFull()
    const waiting = reasonOf(pool.room())
    const closing = pool.close()
    expect(await waiting).toMatchObject(code('CLOSED'))
    await Promise.all([release(), closing])
    expect(await reasonOf(pool.room())).toMatchObject(code('CLOSED'))
  })

  test('needs a maxQueue', async () => {
    const error = await reasonOf(make().room())
    expect(error).toBeInstanceOf(TypeError)
    expect(error.message).toContain('maxQueue')
  })
})

test('producers that wait for room are never refused, even beside a map', async () => {
  const pool = makePool({ threads: 2, maxQueue: 3 })
  async function produce() {
    const calls = []
    for (const n of range(200)) {
      await pool.room()
      if (n % 10 === 0) await turn()
      calls.push(pool.run('bump', [FREE]))
    }
    await Promise.all(calls)
  }
  await Promise.all([
    ...range(5).map(produce),
    collect(pool.map('bump', Array(2000).fill(ARRIVED))),
  ])
  expect([pool.read(FREE), pool.stats().refused]).toEqual([1000, 0])
})
