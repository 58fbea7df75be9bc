import * as effection from 'effection'

const { action, createQueue, run, sleep } = effection

// Effection has no yield of its own, and `sleep(0)` would cost it a real timer.
const noop = () => {}
const yieldNow = () => action((resolve) => (resolve(), noop))

export function suspend(count) {
  return run(function* () {
    let sum = 0
    for (let i = 0; i < count; i++) {
      yield* yieldNow()
      sum += i
    }
    return sum
  })
}

function* child(i) {
  yield* yieldNow()
  return i
}

function spawnEach(count, make) {
  return run(function* () {
    const children = []
    for (let i = 0; i < count; i++) children.push(yield* effection.spawn(make(i)))
    let sum = 0
    for (let i = 0; i < count; i++) sum += yield* children[i]
    return sum
  })
}

export const spawn = (count) => spawnEach(count, (i) => () => child(i))
export const closures = (count) =>
  spawnEach(
    count,
    (i) =>
      function* () {
        yield* yieldNow()
        return i
      },
  )

// Its queues have no bound, so it is spared that work. These never hold more than one value.
export function channels(count) {
  const there = createQueue()
  const back = createQueue()
  return run(function* () {
    yield* effection.spawn(function* () {
      for (let i = 0; i < count; i++) back.add((yield* there.next()).value)
    })
    let sum = 0
    for (let i = 0; i < count; i++) {
      there.add(i)
      sum += (yield* back.next()).value
    }
    return sum
  })
}

function* sleeper(started) {
  started()
  yield* sleep(3_600_000)
}

export function memory(count, started) {
  void run(function* () {
    for (let i = 0; i < count; i++) yield* effection.spawn(() => sleeper(started))
    yield* effection.suspend()
  })
}
