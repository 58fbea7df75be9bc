import { describe, expect, test } from 'vitest'
import { all, Channel, PENDING, pollFn, runAsync, runLoop, runTask } from 'wakepool'
import { sleep, timeout, yieldNow } from 'wakepool'
import { code, executors, gate, node, source } from './helpers.js'

describe.each(executors)('%s', (_, run) => {
  test.each([0, 1, 3, 4, 100_000])('polls a source with remaining %i once more', async (n) => {
    expect(await run(source(n, 'disk'))).toEqual({ value: 'disk', polls: n + 1 })
    expect(await run(all([source(n, 'disk')]))).toEqual({ value: ['disk'], polls: n + 1 })
  })

  test('gives the same counts and records five times over', async () => {
    for (let i = 0; i < 5; i++) {
      const channel = new Channel()
      const outcomes = [
        await run(source(1, 'cache', channel)),
        await run(source(4, 'disk', channel)),
        await run(function* () {
          yield* source(2, 'network', channel)
          yield* channel.send('read-complete')
          return 'read'
        }),
      ]
      expect(outcomes).toEqual([
        { value: 'cache', polls: 2 },
        { value: 'disk', polls: 5 },
        { value: 'read', polls: 3 },
      ])
      expect(channel.drain()).toEqual(['cache', 'disk', 'network', 'read-complete'])
    }
  })

  test('polls a task that never suspends once', async () => {
    const outcome = await run(function* () {
      return yield* source(0, 'now')
    })
    expect(outcome).toEqual({ value: 'now', polls: 1 })
  })

  test('takes n + 1 polls for n suspensions, however deep they are', async () => {
    function* nest(depth) {
      if (depth > 0) yield* nest(depth - 1)
      yield* yieldNow()
    }
    expect((await run(nest(9))).polls).toBe(11)
  })

  test('merges the wakes that come before the next poll', async () => {
    let polls = 0
    const eager = pollFn((waker) => {
      if (++polls === 2) return 'done'
      for (let i = 0; i < 10_000; i++) waker.wake()
      return PENDING
    })
    expect(await run(eager)).toEqual({ value: 'done', polls: 2 })
  })

  test("throws a task's exception as it is", async () => {
    for (const thrown of [new Error('boom'), null, undefined]) {
      const running = run(function* () {
        yield* yieldNow()
        throw thrown
      })
      await expect(running).rejects.toBe(thrown)
    }
  })

  test('runs a task once', async () => {
    for (const task of [source(1), yieldNow(), all([]), (function* () {})()]) {
      await run(task)
      await expect(run(task)).rejects.toThrow(TypeError)
      await expect(run(all([task]))).rejects.toThrow(/runs once/)
    }
    const twice = run(function* () {
      const pause = sleep(0)
      yield* pause
      yield* pause
    })
    await expect(twice).rejects.toThrow(/runs once/)
  })

  test('runs a generator function as often as it is given', async () => {
    function* one() {
      return 1
    }
    expect((await run(all([one, one, timeout(one, { polls: 1 })]))).value).toEqual([1, 1, 1])
  })

  test.each(executors)('lets %s run inside it', async (_name, inner) => {
    const { value, polls } = await run(function* () {
      const [, nested] = yield* all([
        source(2),
        function* () {
          return inner(all([source(5, 'inner'), sleep(0)]))
        },
      ])
      return { nested }
    })
    expect(polls).toBe(3)
    expect(await value.nested).toEqual({ value: ['inner', undefined], polls: 6 })
  })

  test("counts down a source's remaining", async () => {
    const disk = source(4)
    expect(disk.remaining).toBe(4)
    await run(timeout(disk, { polls: 3 })).catch(() => {})
    expect(disk.remaining).toBe(1)
    const alone = source(4)
    await run(alone)
    expect(alone.remaining).toBe(0)
  })

  test("shows a source's remaining while it runs", async () => {
    const disk = source(3)
    function* watch() {
      const seen = []
      while (seen.push(disk.remaining) < 4) yield* yieldNow()
      return seen
    }
    expect((await run(all([disk, watch]))).value[1]).toEqual([2, 1, 0, 0])
  })

  test('fails a source whose channel is full or closed', async () => {
    const channel = new Channel(1)
    channel.trySend('first')
    await expect(run(source(1, 'late', channel))).rejects.toMatchObject(code('QUEUE_FULL'))
    channel.close()
    await expect(run(source(1, 'late', channel))).rejects.toMatchObject(code('CLOSED'))
    expect(channel.drain()).toEqual(['first'])
  })

  test('sleeps until the time has passed', async () => {
    const start = performance.now()
    await run(sleep(15.5))
    expect(performance.now() - start).toBeGreaterThanOrEqual(15.5)
  })

  test('does not end a sleep for a wake that was meant for an earlier leaf', async () => {
    const start = performance.now()
    await run(function* () {
      yield* sleep(0)
      yield* pollFn((waker) => waker.wake())
      yield* sleep(15)
    })
    expect(performance.now() - start).toBeGreaterThanOrEqual(15)
  })
})

test('making a task does nothing', () => {
  const channel = new Channel()
  const leaf = gate()
  all([source(0, 'never', channel), channel.send('never'), leaf.task])
  expect([channel.drain(), leaf.polls]).toEqual([[], 0])
})

test('a timer takes two polls, but many under runLoop', async () => {
  expect(runTask(sleep(60)).polls).toBe(2)
  expect((await runAsync(sleep(60))).polls).toBe(2)
  // A loaded machine may keep this thread off the CPU for a whole sleep, but not for each.
  expect([30, 300, 3000].some((ms) => runLoop(sleep(ms)).polls > 100)).toBe(true)
})

test('runLoop polls a leaf that never wakes', () => {
  let polls = 0
  expect(runLoop(pollFn(() => (++polls < 50 ? PENDING : 'done')))).toEqual({
    value: 'done',
    polls: 50,
  })
})

test('a waker does nothing once its leaf has ended', async () => {
  const [first, second] = [gate(), gate()]
  first.open()
  const running = runAsync(function* () {
    yield* first.task
    yield* second.task
  })
  first.wake()
  await new Promise(setImmediate)
  second.open()
  expect((await running).polls).toBe(2)
  second.wake()
  expect(runTask(sleep(5)).polls).toBe(2)
})

test('the example prints the counts and the sorted records', async () => {
  expect((await node('examples/polls/main.mjs')).trimEnd().split('\n')).toEqual([
    'runTask   cache    2 polls',
    'runTask   disk     5 polls',
    'runTask   read     3 polls',
    'records   cache, disk, network, read-complete',
    'runTask   socket   4 polls',
    'runLoop   socket   4 polls',
    'runAsync  socket   4 polls',
    'runTask   instant  1 poll',
    'runTask   timer    2 polls',
    expect.stringMatching(/^runLoop   timer    \d{2,} polls$/),
  ])
})
