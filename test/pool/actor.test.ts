import { describe, expect, test } from 'vitest'
import { Actor, runTask } from 'wakepool'
import { code, collect, makeActor, reasonOf, ways, work } from './helpers'

const [DISPOSED, DISPOSING, ARRIVED, GATE] = [0, 1, 2, 3]

async function abortOnArrival(actor, target) {
  const controller = new AbortController()
  const call = reasonOf(actor.run(target, [ARRIVED, GATE], { signal: controller.signal }))
  await actor.reaches(ARRIVED)
  controller.abort('enough')
  expect(await call).toBe('enough')
}

test('keeps one instance behind every way to call', async () => {
  const args = [10, { bytes: Buffer.from('hi') }]
  const actor = makeActor({ args })
  args[1].bytes = undefined
  await actor.ready()
  expect(await actor.run('add', [1])).toBe(11)
  expect(actor.runSync('add', [1])).toBe(12)
  expect(runTask(actor.task('add', [1])).value).toBe(13)
  expect(await collect(actor.stream('upTo', [15]))).toEqual([14, 15])
  expect(await actor.run('getExtra')).toStrictEqual({ bytes: Buffer.from('hi') })
})

test('is reentrant by default, and serial at concurrency 1', async () => {
  for (const [concurrency, order] of [
    [undefined, ['add', 'suspend']],
    [1, ['suspend', 'add']],
  ]) {
    const actor = makeActor({ concurrency })
    const finished = []
    const suspended = actor.run('suspend', [ARRIVED, GATE]).then(() => finished.push('suspend'))
    const added = actor.run('add', [1]).then(() => finished.push('add'))
    await (concurrency === 1 ? actor.reaches(ARRIVED) : added)
    actor.open(GATE)
    await Promise.all([suspended, added])
    expect(finished).toEqual(order)
  }
})

describe.each(ways)('%s', (_, call) => {
  test('rejects every call after its thread has died', async () => {
    const actor = makeActor()
    const died = { ...code('WORKER_DIED'), exitCode: 3 }
    expect(await reasonOf(call(actor, 'exit', [3]))).toMatchObject(died)
    expect(await reasonOf(call(actor, 'add', [1]))).toMatchObject(died)
    expect(await reasonOf(actor.ready())).toMatchObject(died)
    await actor.close()
  })

  test.each([
    [{ args: [-1] }, { message: 'a negative start' }],
    [{ name: 'Missing' }, code('NO_EXPORT')],
    [{ name: 'add' }, { name: 'TypeError' }],
  ])('reports %j as a failure to load', async (options, cause) => {
    const actor = makeActor(options)
    for (let n = 0; n < 2; n++)
      expect(await reasonOf(call(actor, 'add', [1]))).toMatchObject({ ...code('LOAD'), cause })
  })

  test("takes only a method's name", async () => {
    const actor = makeActor()
    expect(await reasonOf(call(actor, 'constructor'))).toMatchObject({
      ...code('NO_EXPORT'),
      message: expect.stringMatching(/add, getExtra/),
    })
    await expect(call(actor, () => {})).rejects.toThrow(/target must be a method's name/)
  })
})

test('cancelling never stops its thread, and close does not wait for such a call', async () => {
  const actor = makeActor({ args: [5] })
  await abortOnArrival(actor, 'suspend')
  await actor.close()
  expect(actor.read(DISPOSED)).toBe(5)
})

test('with a grace, cancelling can stop it for good', async () => {
  const actor = makeActor({ grace: 5 })
  await abortOnArrival(actor, 'spinForever')
  expect(await reasonOf(actor.run('add', [1]))).toMatchObject(code('WORKER_DIED'))
})

test('close disposes of the instance after its calls', async () => {
  const [actor, plain] = [makeActor(), makeActor({ name: 'Plain' })]
  actor.run('add', [7])
  await plain.ready()
  await Promise.all([actor.close(), plain[Symbol.asyncDispose]()])
  expect([actor.read(DISPOSED), plain.read(DISPOSED)]).toEqual([7, 1])
})

test('close rejects with what disposal throws, and force ends one that hangs', async () => {
  const [failing, hanging] = ['fails to dispose', 'never disposes'].map((how) =>
    makeActor({ args: [0, how] }),
  )
  await Promise.all([failing.ready(), hanging.ready()])
  await expect(failing.close()).rejects.toThrow('not disposed')
  const closing = hanging.close()
  await hanging.reaches(DISPOSING)
  await Promise.all([hanging.close({ force: true }), closing])
})

test.each([
  [undefined, /module must be/],
  [{ module: work }, /name must be a string/],
  [{ module: work, name: 'Counter', threads: 2 }, /Unknown option threads/],
  [{ module: work, name: 'Counter', maxQueue: 1 }, /maxQueue must be Infinity/],
  [{ module: work, name: 'Counter', args: 1 }, /args must be an array/],
  [{ module: work, name: 'Counter', args: [Symbol('s')] }, /clone|sent/],
])('refuses the options %j', (options, message) => {
  expect(() => new Actor(options)).toThrow(message)
})
