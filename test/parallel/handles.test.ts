// A pool or an actor that is sent to another thread, and called from there.

import { describe, expect, test } from 'vitest'
import { Actor, ThreadPool } from 'wakepool'
import { actorWays, ARRIVED, code, collect, collectGarbageUntil, COUNT } from './helpers'
import { expectWhileBlocked, FREE, GATE, kinds, makeActor, makePool, module } from './helpers'
import { occupy, printed, queuedWays, reasonOf, script, until } from './helpers'

const namesOf = (ways) => ways.map(([name]) => name)
const cases = [
  ...namesOf(queuedWays).map((way) => [way, 'a pool', makePool]),
  ...namesOf(actorWays).map((way) => [way, 'an actor', makeActor]),
]

describe.each(cases)('%s through a handle of %s', (way, _, make) => {
  test('gives its result or its error, and serves its main on the calling thread', async () => {
    const [caller, server] = [makePool(), make()]
    const through = (...call) => caller.run('through', [server, way, ...call])
    expect(await through('id')).toBe(await server.run('id'))
    expect((await reasonOf(through('failInWorker', ['no']))).message).toBe('no')
    expect(await reasonOf(through('awaitAbort', [ARRIVED, FREE], { timeout: 20 }))).toMatchObject(
      code('TIMEOUT'),
    )
    expect(await caller.run('askOwnMain', [server, way])).toBe(true)
  })

  test('does not wait for the owner, even with shared memory', async () => {
    const [caller, server] = [makePool(), make()]
    await server.ready()
    const shared = new Int32Array(new SharedArrayBuffer(4))
    const call = caller.run('throughAtGate', [[ARRIVED, GATE, FREE], server, way, 'echo', [shared]])
    await caller.reaches(ARRIVED)
    caller.open(GATE)
    expectWhileBlocked(caller, FREE)
    ;(await call)[0] = 7
    expect(shared[0]).toBe(7)
  })

  test('fails with DEADLOCK on its own thread', async () => {
    const server = make()
    const error = await reasonOf(server.run('through', [server, way, 'id']))
    expect(error).toMatchObject(code('DEADLOCK'))
    expect(error.message).toContain('currentCall().pool')
  })
})

test("a pool's handle has more methods than an actor's, and neither can close", async () => {
  const [caller, common] = [makePool(), ['run', 'runSync', 'task', 'stream']]
  expect(await caller.run('describeHandle', [makeActor()])).toEqual(common)
  expect(await caller.run('describeHandle', [makePool()])).toEqual([
    ...common,
    'map',
    'split',
    'splitSync',
  ])
})

test.each([
  [
    'deep in an argument',
    (to, handle) => to.run('throughInside', [{ list: [new Map([['handle', handle]])] }]),
  ],
  [
    'as an answer of main',
    (to, handle) => to.run('throughAnswer', [], { main: { getHandle: () => handle } }),
  ],
  [
    "in a map's args",
    async (to, handle) => (await collect(to.map('throughItem', [1], { args: [handle] })))[0],
  ],
  [
    "in a set-up's args",
    (to, handle) =>
      to
        .setup('keep', [handle])
        .then(() => to.recycle())
        .then(() => to.run('throughKept', ['run', 'id'])),
  ],
  ['back as a result', async (to, handle) => (await to.run('echo', [handle])).run('id')],
  [
    'back in a stream',
    async (to, handle) =>
      (await collect(to.stream('yieldResult', [['echo', handle]])))[0].run('id'),
  ],
  [
    'on from a handle',
    (to, handle) => to.run('through', [makePool(), 'run', 'through', [handle, 'run', 'id']]),
  ],
  [
    "in an actor's args",
    async (_, handle) => (await makeActor({ args: [handle] }).run('constructedWith'))[0].run('id'),
  ],
])('a handle can be sent %s', async (_, send) => {
  const server = makePool()
  expect(await send(makePool(), server)).toBe(await server.run('id'))
})

describe.each(kinds)('%s', (_, make) => {
  test('arrives as a plain handle, even on its owner', async () => {
    const handle = await makePool().run('echo', [make()])
    expect([handle instanceof ThreadPool, handle instanceof Actor]).toEqual([false, false])
    expect(handle.runSync('add', [1, 2])).toBe(3)
  })

  test('in workerData is a DataCloneError that points to setup', () => {
    expect(() => makePool({ workerData: { inside: [make()] } })).toThrow(
      expect.objectContaining({
        name: 'DataCloneError',
        message: expect.stringContaining('setup'),
      }),
    )
  })

  test("runs its own main on the owner, and gives a handle's calls no context", async () => {
    const [caller, server] = [
      makePool(),
      make({ main: { where: () => 'owner' }, context: () => 1 }),
    ]
    expect(await caller.run('through', [server, 'run', 'askMain', ['where']])).toBe('owner')
    expect(await caller.run('through', [server, 'run', 'getContext'])).toBeUndefined()
  })

  test('takes an abort through a handle', async () => {
    const server = make()
    const caller = makePool({ workerData: { cells: server.cells } })
    expect(await caller.run('abortOnce', [server, ARRIVED, FREE])).toBe('enough')
    await server.reaches(FREE)
  })

  test.each(['run', 'runSync'])('takes transfers and host objects through %s', async (way) => {
    expect(await makePool().run('transferThrough', [make(), way])).toEqual([0, 7, 3])
  })
})

test("a handle's calls take their place by priority, and count in the stats", async () => {
  const [caller, server] = [makePool(), makePool()]
  const release = await occupy(server)
  const own = server.run('ticket')
  const urgent = caller.run('through', [server, 'run', 'ticket', [], { priority: 'high', key: 0 }])
  await until(() => server.stats().queued === 2)
  release()
  expect([await urgent, await own, server.stats().completed]).toEqual([1, 2, 3])
})

test('a place that room has promised holds when another thread takes it', async () => {
  const [caller, server] = [makePool(), makePool({ maxQueue: 1 })]
  const release = await occupy(server)
  await server.room()
  await caller.run('leave', [server, [['ticket']]])
  const promised = server.run('add', [1, 2])
  const refused = await reasonOf(caller.run('through', [server, 'run', 'id']))
  expect(refused).toMatchObject(code('QUEUE_FULL'))
  release()
  expect(await promised).toBe(3)
})

test("a handle's calls do not hold the owner's process", async () => {
  const source = `const [caller, server] = [new ThreadPool(base), new ThreadPool(base)]
    await caller.run('leave', [server, [['suspend', [${ARRIVED}, ${GATE}]]]])
    await reaches(${ARRIVED})
    console.log('end')`
  expect(await script(source)).toEqual(printed('end\n'))
})

test('a pool that has been sent is not closed by collection', async () => {
  const caller = makePool()
  await (async () => {
    const server = new ThreadPool({ module, threads: 1, workerData: { cells: caller.cells } })
    await Promise.all([server.ready(), caller.run('keep', [server])])
  })()
  let rounds = 0
  await collectGarbageUntil(() => ++rounds === 5)
  expect(await caller.run('throughKept', ['run', 'bump', [COUNT]])).toBe(1)
})
