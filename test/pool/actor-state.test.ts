// An actor's instance, under failures, cancellations and deaths.

import { once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { code, collect, makeActor, reasonOf, tempFile, ways } from './helpers'

const module = new URL('../fixtures/habits.mjs', import.meta.url)
const [DISPOSED, COUNT, ARRIVED, GATE] = [0, 1, 2, 3]
const makeTally = (options = {}) => makeActor({ module, name: 'default', ...options })

describe.each(ways)('%s', (_, call) => {
  test('reaches inherited methods and fields of a default export', async () => {
    const actor = makeTally()
    expect([await call(actor, 'add', [1]), await call(actor, 'twice', [2])]).toEqual([1, 5])
    expect(await reasonOf(call(actor, 'missing'))).toMatchObject(code('NO_EXPORT'))
  })

  test('keeps the state after a failure, whose stack crosses the threads', async () => {
    const actor = makeTally({ args: [5] })
    async function theCaller() {
      await call(actor, 'fail')
    }
    expect((await reasonOf(theCaller())).stack).toMatch(/Tally\.fail[^]*theCaller/)
    expect(await call(actor, 'add', [1])).toBe(6)
  })

  test('takes main and transfer', async () => {
    const store = new ArrayBuffer(8)
    const options = { main: { size: (given) => given.byteLength }, transfer: [store] }
    expect(await call(makeTally(), 'askMain', ['size', [store]], options)).toBe(8)
    expect(store.byteLength).toBe(0)
  })

  test('lets a main function call back into the actor', async () => {
    const actor = makeTally()
    const main = { again: () => actor.runSync('add', [2]) }
    expect(await call(actor, 'askMain', ['again'], { main })).toBe(2)
  })

  test('is refused at maxQueue, and after close', async () => {
    const actor = makeTally({ concurrency: 1, maxQueue: 0 })
    const first = actor.run('hold', [ARRIVED, GATE])
    expect(await reasonOf(call(actor, 'add', [1]))).toMatchObject(code('QUEUE_FULL'))
    actor.open(GATE)
    await Promise.all([first, actor.close()])
    expect(await reasonOf(call(actor, 'add', [1]))).toMatchObject(code('CLOSED'))
  })

  test('finds no new instance after a death between calls', async () => {
    const actor = makeTally()
    await call(actor, 'crashLater', [GATE])
    const warned = once(process, 'warning')
    actor.open(GATE)
    await warned
    const died = { ...code('WORKER_DIED'), cause: { message: 'stray' } }
    expect(await reasonOf(call(actor, 'add', [1]))).toMatchObject(died)
    expect(await reasonOf(collect(actor.stream('upTo', [1])))).toMatchObject(died)
  })

  test("passes the Worker's options through", async () => {
    expect(await call(makeTally({ workerData: 'mine' }), 'getWorkerData')).toBe('mine')
  })
})

test.each([
  ['blocks', 'hold', undefined],
  ['is suspended', 'suspend', 1],
])('a cancelled call that %s is waited for, past any default grace', async (_, target, limit) => {
  const actor = makeTally({ args: [5], concurrency: limit })
  const outcome = await reasonOf(actor.run(target, [ARRIVED, GATE], { timeout: 1 }))
  const next = actor.run('bump', [COUNT])
  await delay(1200)
  expect([outcome, actor.read(COUNT)]).toMatchObject([code('TIMEOUT'), 0])
  actor.open(GATE)
  expect([await next, await actor.run('add', [1])]).toEqual([1, 6])
})

test('a death rejects the calls that wait, too', async () => {
  const actor = makeTally({ concurrency: 1 })
  const calls = [actor.run('exit', [3]), actor.run('bump', [COUNT])].map(reasonOf)
  expect(await Promise.all(calls)).toMatchObject([code('WORKER_DIED'), code('WORKER_DIED')])
  expect(actor.read(COUNT)).toBe(0)
})

test('calls that were made before it loaded take effect in order', async () => {
  const actor = makeTally()
  const totals = await Promise.all(Array.from({ length: 3000 }, () => actor.run('add', [1])))
  expect(totals).toEqual(totals.map((_, index) => index + 1))
})

test('the instance is disposed of once, however often it is closed', async () => {
  const actor = makeActor({ name: 'Plain' })
  await actor.ready()
  await Promise.all([actor.close(), actor.close()])
  await actor.close({ force: true })
  expect(actor.read(DISPOSED)).toBe(1)
})

test.each(['minThreads', 'idleTimeout'])('%s is no option of an actor', (name) => {
  expect(() => makeTally({ [name]: 1 })).toThrow(`Unknown option ${name}`)
})

test('by default, any number of calls are in flight', async () => {
  const actor = makeTally()
  const calls = Array.from({ length: 2000 }, () => actor.run('suspend', [ARRIVED, GATE]))
  await actor.reaches(ARRIVED, 2000)
  actor.open(GATE)
  expect(new Set(await Promise.all(calls)).size).toBe(1)
})

test('a method sees that its call is cancelled', async () => {
  const actor = makeTally({ concurrency: 1 })
  const outcome = await reasonOf(actor.run('awaitAbort', [ARRIVED, COUNT], { timeout: 1 }))
  expect([outcome, await actor.run('bump', [COUNT])]).toMatchObject([code('TIMEOUT'), 2])
})

test('env, execArgv and resourceLimits reach its thread', async () => {
  const source = `import { resourceLimits } from 'node:worker_threads'
    export default class { look = () => [process.env, process.execArgv, resourceLimits.stackSizeMb] }`
  const actor = makeTally({
    module: tempFile('look.mjs', source),
    env: { ONLY: 'this' },
    execArgv: ['--no-deprecation'],
    resourceLimits: { stackSizeMb: 2 },
  })
  expect(await actor.run('look')).toEqual([{ ONLY: 'this' }, ['--no-deprecation'], 2])
})
