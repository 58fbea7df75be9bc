// `runSync` is Effect's quickest way: under `runPromise`, each yield costs a `setImmediate`.

import * as Effect from 'effect/Effect'
import * as Fiber from 'effect/Fiber'
import * as Queue from 'effect/Queue'
import { MixedScheduler } from 'effect/Scheduler'

export function suspend(count) {
  return Effect.runSync(
    Effect.gen(function* () {
      let sum = 0
      for (let i = 0; i < count; i++) {
        yield* Effect.yieldNow
        sum += i
      }
      return sum
    }),
  )
}

const child = Effect.fnUntraced(function* (i) {
  yield* Effect.yieldNow
  return i
})

// `runSync` refuses children that yield, but its scheduler serves them here.
function spawnEach(count, make) {
  return Effect.runPromise(
    Effect.gen(function* () {
      const children = []
      for (let i = 0; i < count; i++) children.push(yield* Effect.forkChild(make(i)))
      let sum = 0
      for (let i = 0; i < count; i++) sum += yield* Fiber.join(children[i])
      return sum
    }),
    { scheduler: new MixedScheduler('sync') },
  )
}

export const spawn = (count) => spawnEach(count, child)
export const closures = (count) =>
  spawnEach(count, (i) =>
    Effect.gen(function* () {
      yield* Effect.yieldNow
      return i
    }),
  )

export function channels(count) {
  return Effect.runSync(
    Effect.gen(function* () {
      const there = yield* Queue.bounded(1)
      const back = yield* Queue.bounded(1)
      yield* Effect.forkChild(
        Effect.gen(function* () {
          for (let i = 0; i < count; i++) yield* Queue.offer(back, yield* Queue.take(there))
        }),
      )
      let sum = 0
      for (let i = 0; i < count; i++) {
        yield* Queue.offer(there, i)
        sum += yield* Queue.take(back)
      }
      return sum
    }),
  )
}

const sleeper = Effect.fnUntraced(function* (started) {
  started()
  yield* Effect.sleep(3_600_000)
})

export function memory(count, started) {
  Effect.runFork(
    Effect.gen(function* () {
      for (let i = 0; i < count; i++) yield* Effect.forkChild(sleeper(started))
      yield* Effect.never
    }),
  )
}
