// Either end of a handle's call may go away. The other end gets a clear error.

import { describe, expect, test } from 'vitest'
import { ARRIVED, code, COUNT, FREE, GATE, kinds, makePool, queuedWays, reasonOf } from './helpers'
import { until } from './helpers'

describe.each(queuedWays.map(([name]) => name))('%s through a handle', (way) => {
  test('fails with WORKER_DIED when its thread dies', async () => {
    const [caller, server] = [makePool(), makePool()]
    const error = await reasonOf(caller.run('through', [server, way, 'exit', [3]]))
    expect(error).toMatchObject({ ...code('WORKER_DIED'), exitCode: 3 })
    expect(await caller.run('through', [server, way, 'add', [1, 2]])).toBe(3)
  })

  test('finishes at a close, and is refused after it', async () => {
    const [caller, server] = [makePool(), makePool()]
    const call = () => caller.run('through', [server, way, 'suspend', [ARRIVED, GATE]])
    const running = call()
    await Promise.race([running, server.reaches(ARRIVED)])
    const closing = server.close()
    server.open(GATE)
    expect(await running).toBeTypeOf('number')
    await closing
    expect(await reasonOf(call())).toMatchObject(code('CLOSED'))
  })

  test('fails with CLOSED at a forced close', async () => {
    const [caller, server] = [makePool(), makePool()]
    const outcome = reasonOf(caller.run('through', [server, way, 'awaitAbort', [ARRIVED, FREE]]))
    await Promise.race([outcome, server.reaches(ARRIVED)])
    await server.close({ force: true })
    expect(await outcome).toMatchObject(code('CLOSED'))
  })

  test("fails with CLOSED when the owner's thread ends", async () => {
    const [caller, owner] = [makePool(), makePool()]
    const server = await owner.run('makeInnerPool')
    const call = () => reasonOf(caller.run('through', [server, way, 'suspend', [ARRIVED, GATE]]))
    const running = call()
    await owner.reaches(ARRIVED)
    await reasonOf(owner.run('exit', [1]))
    expect([await running, await call()]).toMatchObject([code('CLOSED'), code('CLOSED')])
  })
})

test('a call through a handle fails with LOAD and its cause', async () => {
  const server = makePool({ module: new URL('missing.mjs', import.meta.url) })
  const error = await reasonOf(makePool().run('through', [server, 'runSync', 'id']))
  expect(error).toMatchObject({ ...code('LOAD'), cause: { code: 'ERR_MODULE_NOT_FOUND' } })
})

describe.each(kinds)('the calls that a thread has made on %s are cancelled', (_, make) => {
  test.each([
    ['exits', (caller) => reasonOf(caller.run('exit', [1]))],
    ['crashes', (caller) => reasonOf(caller.run('crash'))],
    ['is stopped', (caller) => reasonOf(caller.run('spinForever', [ARRIVED], { timeout: 10 }))],
  ])('when it %s', async (_, end) => {
    const [caller, server] = [makePool({ grace: 0 }), make({ concurrency: 1 })]
    await caller.run('leave', [server, [['awaitAbort', [ARRIVED, FREE]], ['ticket']]])
    await server.reaches(ARRIVED)
    await end(caller)
    await server.reaches(FREE)
    expect(await server.run('ticket')).toBe(1)
    expect(server.stats()).toMatchObject({ cancelled: 2, queued: 0, running: 0 })
  })
})

test('a thread that is blocked on a handle can be stopped', async () => {
  const [caller, server, controller] = [makePool({ grace: 0 }), makePool(), new AbortController()]
  const call = [server, 'runSync', 'awaitAbort', [ARRIVED, FREE]]
  const outcome = reasonOf(caller.run('through', call, { signal: controller.signal }))
  await Promise.race([outcome, server.reaches(ARRIVED)])
  controller.abort()
  expect((await outcome).name).toBe('AbortError')
  await server.reaches(FREE)
  await until(() => caller.stats().restarts === 1)
})

test("a dead thread's paused stream is closed", async () => {
  const [caller, server] = [makePool(), makePool()]
  const open = (handle, args) => (globalThis.values = handle.stream('count', args)).next()
  await caller.run(open, [server, [Infinity, COUNT, FREE]])
  await reasonOf(caller.run('exit', [1]))
  await server.reaches(FREE)
  expect(server.read(FREE)).toBe(1)
})
