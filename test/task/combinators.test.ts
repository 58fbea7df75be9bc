import { describe, expect, test } from 'vitest'
import { all, group, PENDING, pollFn, race, runAsync, runLoop, runTask } from 'wakepool'
import { Channel, sleep, timeout, yieldNow } from 'wakepool'
import { attempt, code, executors, failing, gate, never, noting, source } from './helpers.js'

const boom = new Error('boom')
const stall = (ms) => pollFn(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms))

describe.each(executors)('%s', (_, run) => {
  test('all gives values in order, and takes the polls of its slowest child', async () => {
    const outcome = await run(all([source(4, 'a'), source(0, 'b'), source(2, 'c')]))
    expect(outcome).toEqual({ value: ['a', 'b', 'c'], polls: 5 })
    expect(await run(all([]))).toEqual({ value: [], polls: 1 })
  })

  test('all takes any iterable, and leaves an array as it was', async () => {
    const tasks = Object.freeze([source(1, 'a')])
    expect((await run(all(tasks))).value).toEqual(['a'])
    expect((await run(all(new Set([source(1, 'b')])))).value).toEqual(['b'])
  })

  test('all serves more children than the buffer of changes holds', async () => {
    const names = Array.from({ length: 20_000 }, (_name, i) => String(i))
    const outcome = await run(all(names.map((name, i) => source(i % 3, name))))
    expect(outcome).toEqual({ value: names, polls: 3 })
  })

  test('the first failure drops the rest before it is thrown', async () => {
    const log = []
    const { value, polls } = await run(function* () {
      log.push(yield* attempt(all([noting(log, 'a'), failing(boom, 1), noting(log, 'b')])))
      return log
    })
    expect([value, polls]).toEqual([['a', 'b', boom], 2])
  })

  test("a race's winner drops the rest, and the first listed wins a tie", async () => {
    const channel = new Channel()
    const racers = [source(3, 'a', channel), source(2, 'b', channel), source(2, 'c', channel)]
    expect(await run(race(racers))).toEqual({ value: 'b', polls: 3 })
    expect(channel.drain()).toEqual(['b'])
  })

  test('a failure can win a race', async () => {
    await expect(run(race([source(2), failing(boom, 1)]))).rejects.toBe(boom)
  })

  test('a source with remaining 4 passes 5 polls, fails 4, and then sends nothing', async () => {
    const channel = new Channel()
    const within = (polls) => run(timeout(source(4, 'disk', channel), { polls }))
    await expect(within(4)).rejects.toMatchObject(code('TIMEOUT'))
    expect(channel.drain()).toEqual([])
    expect(await within(5)).toEqual({ value: 'disk', polls: 5 })
  })

  test('a timeout drops a task that is late, even one that keeps waking', async () => {
    for (const task of [sleep(60_000), source(Number.MAX_SAFE_INTEGER), never()]) {
      const log = []
      const running = run(timeout(noting(log, 'dropped', task), { ms: 5 }))
      await expect(running).rejects.toMatchObject(code('TIMEOUT'))
      expect(log).toEqual(['dropped'])
    }
  })

  test('a timeout does not wait out its time for a task that has ended', async () => {
    expect(await run(timeout(source(2, 'a'), { ms: 1e9 }))).toEqual({ value: 'a', polls: 3 })
  })

  test('timers keep their order when the thread is held up past them all', async () => {
    const log = []
    await run(all([noting(log, 'late', sleep(200)), noting(log, 'early', sleep(1)), stall(220)]))
    expect(log).toEqual(['early', 'late'])
    const { value } = await run(
      all([attempt(timeout(sleep(200), { ms: 1 })), timeout(sleep(1), { ms: 200 }), stall(220)]),
    )
    expect(value[0]).toMatchObject(code('TIMEOUT'))
  })

  test("a group gives its body's value when all its children have ended", async () => {
    const channel = new Channel()
    const outcome = await run(
      group(function* (g) {
        g.spawn(source(3, 'child', channel))
        return 'body'
      }),
    )
    expect([outcome, channel.drain()]).toEqual([{ value: 'body', polls: 4 }, ['child']])
  })

  test('waiting for children adds no poll', async () => {
    const outcome = await run(
      group(function* (g) {
        const first = yield* g.spawn(source(0, 'a'))
        const rest = yield* all([g.spawn(source(2, 'b')), g.spawn(source(1, 'c'))])
        return [first, ...rest]
      }),
    )
    expect(outcome).toEqual({ value: ['a', 'b', 'c'], polls: 3 })
  })

  test('a child can spawn into its group, from any depth', async () => {
    const channel = new Channel()
    await run(
      group(function* (g) {
        g.spawn(
          all([
            function* () {
              yield* yieldNow()
              g.spawn(source(2, 'grandchild', channel))
            },
          ]),
        )
      }),
    )
    expect(channel.drain()).toEqual(['grandchild'])
  })

  test("a child's failure drops its siblings, then the body, and is thrown", async () => {
    const log = []
    const running = run(
      group(function* (g) {
        g.spawn(noting(log, 'sibling'))
        yield* noting(log, 'body', attempt(g.spawn(failing(boom, 1))))
      }),
    )
    await expect(running).rejects.toBe(boom)
    expect(log).toEqual(['sibling', 'body'])
  })

  test("the body's failure drops the children", async () => {
    const log = []
    const running = run(
      group(function* (g) {
        g.spawn(noting(log, 'child'))
        yield* failing(boom, 1)
      }),
    )
    await expect(running).rejects.toBe(boom)
    expect(log).toEqual(['child'])
  })

  test('cancel drops a child at once, and waiting for it throws CANCELLED', async () => {
    const log = []
    const { value } = await run(
      group(function* (g) {
        const started = g.spawn(noting(log, 'started'))
        const waiter = g.spawn(attempt(started))
        yield* yieldNow()
        const unstarted = g.spawn(noting(log, 'unstarted'))
        started.cancel()
        unstarted.cancel()
        log.push('cancelled')
        return [yield* waiter, yield* attempt(unstarted)]
      }),
    )
    expect(log).toEqual(['started', 'cancelled'])
    expect(value).toMatchObject([code('CANCELLED'), code('CANCELLED')])
  })

  test('cancel does nothing to a child that has ended', async () => {
    const { value } = await run(
      group(function* (g) {
        const child = g.spawn(source(0, 'kept'))
        yield* yieldNow()
        child.cancel()
        return yield* child
      }),
    )
    expect(value).toBe('kept')
  })

  test('giving up the wait for a child leaves it running', async () => {
    const channel = new Channel()
    await run(group((g) => attempt(timeout(g.spawn(source(5, 'child', channel)), { polls: 1 }))))
    expect(channel.drain()).toEqual(['child'])
  })

  test('no child outlives its group, or starts after it', async () => {
    let escaped
    const running = run(
      group(function* (g) {
        escaped = { g, child: g.spawn(never()) }
        throw boom
      }),
    )
    await expect(running).rejects.toBe(boom)
    expect(() => escaped.g.spawn(source(0))).toThrow(/group has ended/)
    await expect(run(escaped.child)).rejects.toMatchObject(code('CANCELLED'))
  })
})

describe.each([
  ['all', all],
  ['race', race],
  [
    'group',
    (tasks) =>
      group(function* (g) {
        for (const task of tasks) g.spawn(task)
      }),
  ],
])('%s', (_, combine) => {
  function pollOrder(run) {
    const log = []
    const [a, b, c] = ['a', 'b', 'c'].map((name) => gate(() => log.push(name)))
    function* driver() {
      c.wake()
      a.wake()
      yield* source(2)
    }
    run(race([combine([a.task, b.task, c.task]), driver]))
    return log.join('')
  }

  test('polls each child once, in order, and then only those woken', () => {
    expect(pollOrder(runTask)).toBe('abc' + 'ac')
  })

  test('polls every child every time under runLoop', () => {
    expect(pollOrder(runLoop)).toBe('abc'.repeat(3))
  })
})

test('children that end one at a time cost two polls each', () => {
  const gates = Array.from({ length: 5000 }, () => gate())
  function* opener() {
    for (const each of gates) {
      each.open()
      yield* yieldNow()
    }
  }
  runTask(all([...gates.map((each) => each.task), opener]))
  expect(gates.every((each) => each.polls === 2)).toBe(true)
})

test('runLoop counts every poll against a timeout', () => {
  let polls = 0
  const stuck = pollFn(() => (polls++, PENDING))
  expect(() => runLoop(timeout(stuck, { polls: 7 }))).toThrow(/7 polls/)
  expect(polls).toBe(7)
  expect(() => runLoop(timeout(new Channel().receive(), { polls: 7 }))).toThrow(/7 polls/)
})

test('a callback can spawn into a group, and cancel its last child', async () => {
  const { g, keeper, running } = (() => {
    const escaped = {}
    escaped.running = runAsync(
      group(function* (given) {
        Object.assign(escaped, { g: given, keeper: given.spawn(never()) })
      }),
    )
    return escaped
  })()
  await new Promise(setImmediate)
  expect((await runAsync(g.spawn(source(2, 'late')))).value).toBe('late')
  await new Promise(setImmediate)
  keeper.cancel()
  await running
})
