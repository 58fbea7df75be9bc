import assert from 'node:assert/strict'
import { expect, test } from 'vitest'
import { all, Channel, fromPromise, race, runAsync, runLoop, runTask } from 'wakepool'
import { FakeSource, sleep, timeout, yieldNow } from 'wakepool'
import { explore, replay } from 'wakepool/testing'
import { labels, raceOf } from './helpers.js'

const HOUR = 3_600_000
const io = (sim, label) => fromPromise(() => sim.io(label))

test('the order in which ready children are polled is a choice', async () => {
  const orders = new Set()
  function* body() {
    let order = ''
    function* child(name) {
      order += name
    }
    yield* all([...'abc'].map(child))
    orders.add(order)
  }
  expect(await explore(body, { exhaustive: true })).toEqual({ runs: 6, exhausted: true })
  expect(orders.size).toBe(6)
})

test('a lost update between tasks is found, and passes under a lock', async () => {
  const counter = (locks) =>
    function* (sim) {
      const lock = new Channel(locks)
      let count = 0
      function* increment() {
        yield* io(sim, 'request')
        yield* lock.send(0)
        const read = count
        yield* yieldNow()
        count = read + 1
        yield* lock.receive()
      }
      yield* all([increment, increment])
      assert.equal(count, 2)
    }
  for (let seed = 0; seed < 100; seed++) await raceOf(explore(counter(2), { seed }))
  await explore(counter(1), { seed: 1 })
  expect((await explore(counter(1), { exhaustive: true })).exhausted).toBe(true)
})

test('sleep is virtual on every executor', async () => {
  await explore(async (sim) => {
    await runAsync(all([sleep(HOUR), sleep(0.25), sleep(0)]))
    runTask(sleep(HOUR))
    runLoop(sleep(HOUR))
    assert.equal(sim.now(), 3 * HOUR)
  })
})

test('a timeout races with I/O', async () => {
  const error = await raceOf(explore((sim) => timeout(io(sim, 'reply'), { ms: 80 })))
  expect(error.cause.code).toBe('ERR_WAKEPOOL_TIMEOUT')
  expect(labels(error)).toContain('sleep(80)')
  await explore((sim) => timeout(io(sim, 'reply'), { ms: 101 }))
})

test('replay takes a generator task too', async () => {
  function* body(sim) {
    yield* timeout(io(sim, 'reply'), { ms: 80 })
  }
  const { schedule, trace } = await raceOf(explore(body, { seed: 1 }))
  const again = await raceOf(replay(schedule, body))
  expect([again.schedule, again.trace]).toEqual([schedule, trace])
  expect(again.cause.code).toBe('ERR_WAKEPOOL_TIMEOUT')
})

test('an exhaustive search moves one sleep past another', async () => {
  function* body(sim) {
    function* work() {
      yield* io(sim, 'start')
      yield* sleep(50)
      return 'work'
    }
    assert.equal(yield* race([work, sleep(140)]), 'work')
  }
  await raceOf(explore(body, { exhaustive: true }))
})

test('a task that spins lets time pass', async () => {
  function* spin() {
    for (;;) yield* yieldNow()
  }
  await explore((sim) => race([spin, all([sleep(50), io(sim, 'io')])]), { runs: 50 })
  expect((await raceOf(explore(spin))).cause.message).toMatch(/^Too many steps/)
})

test('a task that only yields often does not time out', async () => {
  const source = () => new FakeSource({ remaining: 1000, name: 'disk' })
  expect((await explore(() => timeout(source(), { ms: 20 }), { runs: 20 })).runs).toBe(20)
})

test('a task in a deadlock is dropped', async () => {
  let open = 0
  const error = await raceOf(
    explore(function* () {
      open++
      try {
        yield* new Channel().receive()
      } finally {
        open--
      }
    }),
  )
  expect([error.cause.code, open]).toEqual(['ERR_WAKEPOOL_DEADLOCK', 0])
})
