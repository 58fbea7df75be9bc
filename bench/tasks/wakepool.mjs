import { Channel, group, runAsync, runTask, sleep, yieldNow } from 'wakepool'

export function suspend(count) {
  return runTask(function* () {
    let sum = 0
    for (let i = 0; i < count; i++) {
      yield* yieldNow()
      sum += i
    }
    return sum
  }).value
}

function* child(i) {
  yield* yieldNow()
  return i
}

function spawnEach(count, make) {
  return runTask(
    group(function* (g) {
      const children = []
      for (let i = 0; i < count; i++) children.push(g.spawn(make(i)))
      let sum = 0
      for (let i = 0; i < count; i++) sum += yield* children[i]
      return sum
    }),
  ).value
}

export const spawn = (count) => spawnEach(count, child)
export const closures = (count) =>
  spawnEach(
    count,
    (i) =>
      function* () {
        yield* yieldNow()
        return i
      },
  )

export function channels(count) {
  const there = new Channel(1)
  const back = new Channel(1)
  return runTask(
    group(function* (g) {
      g.spawn(function* () {
        for (let i = 0; i < count; i++) yield* back.send(yield* there.receive())
      })
      let sum = 0
      for (let i = 0; i < count; i++) {
        yield* there.send(i)
        sum += yield* back.receive()
      }
      return sum
    }),
  ).value
}

function* sleeper(started) {
  started()
  yield* sleep(3_600_000)
}

export function memory(count, started) {
  void runAsync(
    group(function* (g) {
      for (let i = 0; i < count; i++) g.spawn(sleeper(started))
    }),
  )
}
