import { getEventListeners, once } from 'node:events'
import { describe, expect, test } from 'vitest'
import {
  blockedOn,
  code,
  makePool,
  reasonOf,
  tempFile,
  timeOutStarted,
  until,
  ways,
} from './helpers'

const [ARRIVED, GATE, NOTICED, COUNT] = [0, 1, 2, 3]

/** Starts a call, and aborts it once it runs. */
async function abortRunning(pool, target, args, reason?) {
  const controller = new AbortController()
  const before = pool.read(ARRIVED)
  const outcome = reasonOf(pool.run(target, args, { signal: controller.signal }))
  await pool.reaches(ARRIVED, before + 1)
  controller.abort(reason)
  expect(await outcome).toBe(controller.signal.reason)
}

test('a queued call never starts, and the one behind it completes', async () => {
  const pool = makePool()
  const [first, second] = [new AbortController(), new AbortController()]
  const a = reasonOf(pool.run('spinUntilCancelled', [ARRIVED, NOTICED], { signal: first.signal }))
  const b = reasonOf(pool.run('bump', [COUNT], { signal: second.signal }))
  const c = pool.run('echo', ['c'])
  await pool.reaches(ARRIVED)
  second.abort('b')
  first.abort('a')
  expect([await a, await b, await c, pool.read(COUNT)]).toEqual(['a', 'b', 'c', 0])
})

test('any number of calls share a signal through one listener, and none starts after it', async () => {
  const pool = makePool()
  const controller = new AbortController()
  const { signal } = controller
  const calls = Array.from({ length: 20_000 }, () =>
    pool.run('awaitAbort', [ARRIVED, NOTICED], { signal }),
  )
  await pool.reaches(ARRIVED)
  expect(getEventListeners(signal, 'abort')).toHaveLength(1)
  controller.abort()
  expect(new Set(await Promise.all(calls.map(reasonOf)))).toEqual(new Set([signal.reason]))
  await pool.run('id')
  expect([pool.read(ARRIVED), pool.read(NOTICED)]).toEqual([1, 1])
})

test('an abort is heard even if an earlier listener stops the event', async () => {
  const controller = new AbortController()
  controller.signal.addEventListener('abort', (event) => event.stopImmediatePropagation())
  const call = makePool().run('later', [1e6], { signal: controller.signal })
  controller.abort('heard')
  expect(await reasonOf(call)).toBe('heard')
})

test('an abort wins over a result that has not been delivered', async () => {
  const pool = makePool()
  await pool.ready()
  const controller = new AbortController()
  const call = pool.run('bump', [COUNT], { signal: controller.signal })
  pool.blockUntil(COUNT)
  controller.abort('too late')
  expect(await reasonOf(call)).toBe('too late')
  expect(pool.stats()).toMatchObject({ completed: 0, cancelled: 1 })
})

test("a loop that never yields sees the signal's reason, which stays as it was", async () => {
  const pool = makePool({ grace: Infinity })
  const reason = new RangeError('enough')
  const { stack } = reason
  await abortRunning(pool, 'spinUntilCancelled', [ARRIVED, NOTICED], reason)
  expect(await pool.run(() => globalThis.lastReason.message)).toBe('enough')
  expect(reason.stack).toBe(stack)
  expect(pool.stats().restarts).toBe(0)
})

test('a timeout reaches a call while the owner is busy', async () => {
  const pool = makePool()
  await pool.ready()
  const call = pool.run('spinUntilCancelled', [ARRIVED, NOTICED], { timeout: 5 })
  pool.blockUntil(NOTICED)
  expect(await reasonOf(call)).toMatchObject(code('TIMEOUT'))
})

test("run's timeout does not count time in the queue", async () => {
  const pool = makePool()
  const calls = [pool.run('later', [1100]), pool.run('echo', ['in time'], { timeout: 1000 })]
  expect(await Promise.all(calls)).toEqual([undefined, 'in time'])
})

test("runSync's timeout counts queueing, and the next call gets its own value", async () => {
  const pool = makePool({ grace: Infinity })
  const first = pool.run('hold', [ARRIVED, GATE])
  expect(() => pool.runSync('bump', [COUNT], { timeout: 10 })).toThrow(/timeout/)
  pool.open(GATE)
  await first
  expect(() => pool.runSync('hold', [ARRIVED, NOTICED], { timeout: 10 })).toThrow(/timeout/)
  pool.open(NOTICED)
  expect([pool.runSync('echo', ['mine']), pool.read(COUNT)]).toEqual(['mine', 0])
})

test("runSync's timeout counts loading", async () => {
  const pool = makePool({ module: tempFile('never.mjs', 'await new Promise(() => {})') })
  expect(await reasonOf(ways[1][1](pool, 'a', [], { timeout: 100 }))).toMatchObject(code('TIMEOUT'))
  await pool.close()
})

describe.each(ways)('%s', (_, call) => {
  test('with an aborted signal starts nothing and detaches nothing', async () => {
    const pool = makePool()
    const store = new ArrayBuffer(8)
    const options = { signal: AbortSignal.abort('no'), transfer: [store] }
    expect(await reasonOf(call(pool, 'echo', [store], options))).toBe('no')
    expect([store.byteLength, pool.stats().threads]).toEqual([8, 0])
  })

  test('leaves no listener on a signal', async () => {
    const { signal } = new AbortController()
    await call(makePool(), 'id', [], { signal })
    expect(getEventListeners(signal, 'abort')).toEqual([])
  })

  test('can be aborted by its own main function', async () => {
    const controller = new AbortController()
    const options = { signal: controller.signal, main: { stop: () => controller.abort('stop') } }
    expect(await reasonOf(call(makePool(), 'askMainSync', ['stop'], options))).toBe('stop')
  })

  test('replaces a thread that outlasts its grace', async () => {
    const pool = makePool({ grace: 10 })
    const stuck = await call(pool, 'id')
    let calls = 0
    const stopped = () => (calls++, pool.stats().restarts > 0)
    const error = await timeOutStarted(pool, call, 'spinForever', [ARRIVED], stopped)
    expect(error).toMatchObject(code('TIMEOUT'))
    expect(await call(pool, 'id')).not.toBe(stuck)
    expect(pool.stats()).toMatchObject({ threads: 1, restarts: 1, cancelled: calls })
  })

  test.each([Infinity, 2 ** 31, 1e300])('takes a timeout of %d', async (timeout) => {
    expect(await call(makePool(), 'later', [5, 'done'], { timeout })).toBe('done')
  })
})

describe('on a shared thread', () => {
  test('a call that outlasts its grace only loses its slot', async () => {
    // A longer grace also gives a slow machine's thread longer to show that its loop turns.
    const pool = makePool({ concurrency: 2, grace: 1000 })
    const other = pool.run('suspend', [ARRIVED, GATE])
    await pool.reaches(ARRIVED)
    await abortRunning(pool, 'suspend', [ARRIVED, NOTICED])
    const thread = await pool.run('id')
    pool.open(GATE)
    expect([await other, pool.stats().restarts]).toEqual([thread, 0])
  })

  test('a call that blocks the event loop takes the thread with it', async () => {
    const pool = makePool({ concurrency: 2, grace: 5 })
    const other = reasonOf(pool.run('suspend', [ARRIVED, GATE]))
    await pool.reaches(ARRIVED)
    await abortRunning(pool, 'spinForever', [ARRIVED])
    expect(await other).toMatchObject({
      ...code('WORKER_DIED'),
      message: expect.stringMatching(/outlasted its grace/),
    })
    expect(await pool.run('add', [1, 2])).toBe(3)
  })
})

test('a thread in a native call that cannot be interrupted is replaced at once', async () => {
  const pool = makePool({ grace: 0 })
  const lock = tempFile('lock', '')
  const controller = new AbortController()
  const call = reasonOf(pool.run('blockNativelyWhile', [lock], { signal: controller.signal }))
  await blockedOn(lock)
  controller.abort('enough')
  expect(await call).toBe('enough')
  expect(await pool.run('unlink', [lock])).toBe(undefined)
})

test("a cancelled call's ports are closed, wherever it had got to", async () => {
  const pool = makePool({ threads: 2 })
  await pool.ready()
  for (let ticks = 0; ticks < 40; ticks++) {
    const { port1, port2 } = new MessageChannel()
    const controller = new AbortController()
    const options = { signal: controller.signal, transfer: [port2] }
    const call = pool.run((port) => port.close(), [port2], options).catch(() => {})
    for (let tick = 0; tick < ticks % 8; tick++) await null
    controller.abort()
    port1.on('message', () => {})
    await Promise.all([call, once(port1, 'close')])
    const store = new Uint8Array([ticks])
    expect(await pool.run('echo', [store], { transfer: [store.buffer] })).toEqual(
      new Uint8Array([ticks]),
    )
  }
  await until(() => pool.stats().running === 0)
})
