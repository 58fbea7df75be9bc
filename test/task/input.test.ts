import vm from 'node:vm'
import { describe, expect, test } from 'vitest'
import { all, Channel, FakeSource, fromPromise, group, pollFn, race, runAsync } from 'wakepool'
import { PENDING, runTask, sleep, timeout, yieldNow } from 'wakepool'
import { executors, never, node, noting, source, thrownBy } from './helpers.js'

test.each([
  [() => new FakeSource(), TypeError, /remaining.*undefined/],
  [() => new FakeSource({ remaining: 1 }), TypeError, /name.*undefined/],
  [() => source(-1), RangeError, /remaining.*-1/],
  [() => source(1.5), RangeError, /remaining.*1\.5/],
  [() => source(Infinity), RangeError, /remaining.*Infinity/],
  [() => source('4'), TypeError, /remaining.*'4'/],
  [() => source(1, 'a', []), TypeError, /channel.*\[\]/],
  [() => new FakeSource({ remaining: 1, name: 'a', nmae: 1 }), TypeError, /nmae/],
  [() => sleep(-1), RangeError, /ms.*-1/],
  [() => sleep(NaN), RangeError, /ms.*NaN/],
  [() => sleep('5'), TypeError, /ms.*'5'/],
  [() => pollFn(), TypeError, /poll.*undefined/],
  [() => pollFn(() => 1, 2), TypeError, /drop.*2/],
  [() => fromPromise(Promise.resolve()), TypeError, /function that returns a promise/],
  [() => all(), TypeError, /tasks.*undefined/],
  [() => all('ab'), TypeError, /tasks.*'ab'/],
  [() => all(sleep(1)), TypeError, /iterable of tasks/],
  [() => all([7]), TypeError, /tasks.*7/],
  [() => race([]), RangeError, /empty/],
  [() => timeout(7, { ms: 1 }), TypeError, /task.*7/],
  [() => timeout(never()), TypeError, /ms or polls/],
  [() => timeout(never(), 100), TypeError, /options.*100/],
  [() => timeout(never(), { polls: 0 }), RangeError, /polls.*0/],
  [() => timeout(never(), { ms: -1 }), RangeError, /ms.*-1/],
  [() => timeout(never(), Object.create({ ms: 1 })), TypeError, /ms or polls/],
  [() => group(), TypeError, /body.*undefined/],
  [() => runTask(group(() => 7)), TypeError, /body.*7/],
  [() => runTask(group((g) => g.spawn(7))), TypeError, /task.*7/],
  [() => new Channel(0), RangeError, /capacity.*0/],
  [() => new Channel(null), TypeError, /capacity.*null/],
  [() => [...sleep(1)], TypeError, /yield\*/],
  [() => runTask(pollFn(() => [...sleep(1)])), TypeError, /yield\*/],
])('%s names what is wrong', (action, type, message) => {
  const error = thrownBy(action)
  expect(error).toBeInstanceOf(type)
  expect(error.message).toMatch(message)
})

test('runAsync reports bad input by rejecting', async () => {
  await expect(runAsync(source(0), { signal: 7 })).rejects.toThrow(/signal.*7/)
  await expect(runAsync(source(0), { timeout: 7 })).rejects.toThrow(/Unknown option timeout/)
  await expect(runAsync(async () => {})).rejects.toThrow(/fromPromise/)
})

describe.each(executors)('%s', (_, run) => {
  test('refuses what is not a task', async () => {
    const notTasks = [undefined, null, 7, 'text', [], {}, () => 7, function* (_parameter) {}]
    for (const value of notTasks) await expect(run(value)).rejects.toThrow(/must be a task/)
  })

  test('drops a generator that yields data, and points to yield* and stream', async () => {
    for (const value of [undefined, 7, sleep(1)]) {
      const log = []
      const running = run(noting(log, 'dropped', [value]))
      await expect(running).rejects.toThrow(TypeError)
      await expect(running).rejects.toThrow(/yield\*.*stream/)
      expect(log).toEqual(['dropped'])
    }
  })

  test('passes PENDING on like any other value', async () => {
    const channel = new Channel()
    channel.trySend(PENDING)
    const task = group((g) => g.spawn(race([channel.receive()])))
    expect(await run(task)).toEqual({ value: PENDING, polls: 1 })
  })

  test('runs a generator from another realm, and a frozen one', async () => {
    const foreign = vm.runInNewContext('(function* (task) { return yield* task })')
    expect(await run(foreign(source(1, 'a')))).toEqual({ value: 'a', polls: 2 })
    expect(await run(Object.freeze(foreign(source(1, 'a'))))).toEqual({ value: 'a', polls: 2 })
  })

  test('runs and drops combinators that nest 30,000 deep', async () => {
    let dropped = 0
    function* nest(depth, bottom) {
      try {
        return yield* depth === 0 ? bottom : race([nest(depth - 1, bottom)])
      } finally {
        dropped++
      }
    }
    expect(await run(nest(30_000, source(2, 'deep')))).toEqual({ value: 'deep', polls: 3 })
    await run(race([nest(30_000, never()), source(1)]))
    expect(dropped).toBe(60_002)
  })

  test('gives a RangeError for a recursion without end, of any kind', async () => {
    function* delegating() {
      yield* source(0)
      yield* delegating()
    }
    function* combining() {
      yield* all([combining])
    }
    function* nesting() {
      runTask(all([yieldNow(), nesting]))
    }
    for (const endless of [delegating, combining, nesting]) {
      await expect(run(endless)).rejects.toThrow(RangeError)
    }
    expect((await run(all([source(2)]))).polls).toBe(3)
  })
})

// A child process, for a small stack and a time limit. Padding moves the overflow from call to call.
test('a task recovers from a chain that grows too long, wherever the stack overflows', async () => {
  const program = `
    const { Channel, race, runTask, yieldNow } = require('wakepool')
    function* growing(channel) {
      yield* race([channel.receive(), yieldNow()])
      yield* growing(channel)
    }
    function* recovering() {
      const channel = new Channel()
      try {
        yield* growing(channel)
      } catch (error) {
        yield* channel.send(error.name)
        yield* yieldNow()
        return yield* channel.receive()
      }
    }
    const values = Array.from({ length: 100 }, (_, padding) =>
      runTask(recovering, ...Array(padding)).value)
    console.log([...new Set(values)].join())`
  expect(await node('--stack-size=100', '-e', program)).toBe('RangeError\n')
})
