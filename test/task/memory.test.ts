import { expect, test } from 'vitest'
import { all, Channel, fromPromise, group, pollFn, race, runAsync, runTask } from 'wakepool'
import { sleep, timeout, yieldNow } from 'wakepool'
import { collect, gate, never, source } from './helpers.js'

function tracker() {
  const refs = []
  return {
    make() {
      const value = {}
      refs.push(new WeakRef(value))
      return value
    },
    async alive() {
      await collect()
      return refs.filter((ref) => ref.deref() !== undefined).length
    },
  }
}

function* holding(value, task) {
  yield* task
  return typeof value
}

test.each([
  ['runTask', runTask],
  ['runAsync', runAsync],
])('100,000 tasks sleep at once under %s', async (_, run) => {
  let [asleep, most] = [0, 0]
  function* sleeper(i) {
    most = Math.max(most, ++asleep)
    yield* sleep(20 + (i % 50))
    asleep--
    return i
  }
  const ids = [...Array(100_000).keys()]
  const { value } = await run(all(ids.map(sleeper)))
  expect([most, asleep]).toEqual([100_000, 0])
  expect(value).toEqual(ids)
})

test('a suspended task holds what it still uses, and nothing that it is done with', async () => {
  const [used, done] = [tracker(), tracker()]
  const last = gate()
  function* finishedWork(g) {
    const channel = new Channel()
    yield* channel.send(done.make())
    yield* channel.receive()
    yield* all([holding(done.make(), yieldNow()), pollFn(done.make)])
    yield* race([holding(done.make(), sleep(1e9)), yieldNow()])
    yield* timeout(holding(done.make(), yieldNow()), { ms: 1e9 })
    yield* fromPromise(async () => done.make())
    g.spawn(pollFn(done.make))
  }
  const running = runAsync(
    all([
      holding(done.make(), yieldNow()),
      group(function* (g) {
        yield* finishedWork(g)
        yield* holding(used.make(), last.task)
      }),
    ]),
  )
  while (last.polls === 0) await new Promise(setImmediate)
  expect([await used.alive(), await done.alive()]).toEqual([1, 0])
  last.open()
  await running
  expect(await used.alive()).toBe(0)
})

test('a finished task keeps nothing, even while it, its waker and its group are kept', async () => {
  const { make, alive } = tracker()
  const kept = []
  const keep = (thing) => (kept.push(thing), thing)
  const leaf = (value) => pollFn((waker) => (keep(waker), value))
  function* body(g) {
    keep(g)
    yield* keep(g.spawn(keep(leaf(make()))))
    yield* keep(all([leaf(make())]))
    yield* keep(race([holding(make(), never()), leaf(make()), holding(make(), source(0))]))
    yield* keep(timeout(leaf(make()), { ms: 1e9 }))
    yield* keep(new Channel().send(1))
    yield* keep(fromPromise(async () => make()))
    return make()
  }
  await runAsync(keep(group(body)), { signal: keep(new AbortController().signal) }).then(() => {})
  expect([await alive(), kept.length > 0]).toEqual([0, true])
})

test('a run that nothing can wake any more is collected', async () => {
  const { make, alive } = tracker()
  void runAsync(all([holding(make(), never())]))
  await new Promise(setImmediate)
  expect(await alive()).toBe(0)
  await collect()
  expect((await runAsync(source(2))).polls).toBe(3)
})

test('a group that lives long does not grow with the children that have ended', async () => {
  const heap = () => (globalThis.gc(), process.memoryUsage().heapUsed)
  const { value } = runTask(
    group(function* (g) {
      const before = heap()
      for (let i = 0; i < 200_000; i++) yield* g.spawn(timeout(yieldNow(), { ms: 1e9 }))
      return heap() - before
    }),
  )
  expect(value).toBeLessThan(1_000_000)
})
