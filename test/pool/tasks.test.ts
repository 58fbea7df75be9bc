import { describe, expect, test } from 'vitest'
import { all, race, runAsync, runLoop, runTask, sleep, timeout } from 'wakepool'
import { code, makePool, reasonOf, timeOutStarted, ways } from './helpers'

const [ARRIVED, NOTICED] = [0, 1]

test('runTask and runAsync poll a call twice, and runLoop many times', async () => {
  const pool = makePool()
  expect(runTask(pool.task('later', [30, 'a']))).toEqual({ value: 'a', polls: 2 })
  expect(await runAsync(pool.task('later', [30, 'b']))).toEqual({ value: 'b', polls: 2 })
  // A loaded machine may keep this thread off the CPU for a whole call, but not for each.
  expect([30, 300, 3000].some((ms) => runLoop(pool.task('later', [ms])).polls > 10)).toBe(true)
})

test('a task reads its arguments, and is submitted, at its first poll', () => {
  const pool = makePool()
  const args = ['early']
  const task = pool.task('echo', args)
  args[0] = 'late'
  expect(pool.stats()).toMatchObject({ threads: 0, queued: 0 })
  expect(runTask(task).value).toBe('late')
  expect(() => runTask(task)).toThrow(TypeError)
})

test('a task transfers at its first poll, and not before', () => {
  const store = new ArrayBuffer(8)
  const task = makePool().task('echo', [store], { transfer: [store] })
  expect(store.byteLength).toBe(8)
  expect([runTask(task).value.byteLength, store.byteLength]).toEqual([8, 0])
})

describe.each([runTask, runLoop, runAsync])('%o', (execute) => {
  test('runs calls side by side', async () => {
    const pool = makePool({ threads: 2 })
    const { value } = await execute(all([pool.task('hold', [0, 1]), pool.task('bump', [1])]))
    expect(value[1]).toBe(1)
  })

  test('cancels a call that is dropped', async () => {
    const pool = makePool()
    function* untilArrived() {
      while (pool.read(ARRIVED) === 0) yield* sleep(1)
    }
    await execute(race([pool.task('awaitAbort', [ARRIVED, NOTICED]), untilArrived]))
    await pool.reaches(NOTICED)
    expect(pool.stats()).toMatchObject({ cancelled: 1, restarts: 0 })
  })

  test("throws a call's error with the worker's frames and the yield* chain", async () => {
    const pool = makePool()
    function* theCaller() {
      yield* timeout(pool.task('id'), { ms: 50_000 })
      yield* pool.task('failInWorker')
    }
    expect((await reasonOf((async () => execute(theCaller))())).stack).toMatch(
      /failInWorker[^]*theCaller/,
    )
  })

  test("throws a thread's death, and leaves a signal's reason as it was", async () => {
    const pool = makePool()
    const failure = (...call) =>
      reasonOf(
        (async () =>
          execute(function* () {
            yield* pool.task(...call)
          }))(),
      )
    expect(await failure('exit', [1])).toMatchObject(code('WORKER_DIED'))
    const reason = new Error('no')
    const { stack } = reason
    expect((await failure('id', [], { signal: AbortSignal.abort(reason) })).stack).toBe(stack)
  })
})

describe.each(ways)('%s', (_, call) => {
  test('drives a generator as a task', async () => {
    expect(await call(makePool(), 'asTask', ['disk'])).toBe('disk')
  })

  test('drops that task when the call is cancelled', async () => {
    const pool = makePool({ grace: Infinity })
    const error = await timeOutStarted(pool, call, 'sleepAsTask', [ARRIVED, NOTICED])
    expect(error).toMatchObject(code('TIMEOUT'))
    expect(pool.read(NOTICED)).toBe(1)
  })
})
