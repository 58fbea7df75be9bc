// Small programs with one known race each. Every one takes `mended`, which takes the race out.

import assert from 'node:assert/strict'

class Store {
  #values = new Map()
  get(key) {
    return this.#values.get(key)
  }
  set(key, value) {
    this.#values.set(key, value)
  }
}

class Mutex {
  #free = Promise.resolve()
  hold(work) {
    const result = this.#free.then(work)
    this.#free = result.catch(() => {})
    return result
  }
}

const guard = (mended) => (mended ? new Mutex() : { hold: (work) => work() })

export async function checkThenAct(sim, mended) {
  const lock = guard(mended)
  let balance = 100
  async function withdraw(amount) {
    await sim.io('request')
    await lock.hold(async () => {
      if (balance < amount) return
      await sim.io('authorise')
      balance -= amount
    })
  }
  await Promise.all([withdraw(70), withdraw(70)])
  assert.equal(balance, 30)
}

export async function lostUpdate(sim, mended) {
  const lock = guard(mended)
  const store = sim.wrap(new Store())
  const increment = () =>
    lock.hold(async () => store.set('hits', ((await store.get('hits')) ?? 0) + 1))
  await Promise.all([increment(), increment()])
  assert.equal(await store.get('hits'), 2)
}

export async function cacheFilledTwice(sim, mended) {
  const cache = new Map()
  let loads = 0
  async function load() {
    loads++
    await sim.io('load')
    return 'page'
  }
  async function get(key) {
    await sim.io('request')
    if (!cache.has(key)) cache.set(key, mended ? load() : await load())
    return cache.get(key)
  }
  assert.deepEqual(await Promise.all([get('home'), get('home')]), ['page', 'page'])
  assert.equal(loads, 1)
}

export async function lateReplyLeaks(sim, mended) {
  let open = 0
  async function connect() {
    await sim.io('look up')
    await sim.io('handshake')
    open++
    return { close: () => void open-- }
  }
  const connecting = connect()
  const timedOut = new Promise((resolve) => setTimeout(resolve, 180))
  const connection = await Promise.race([connecting, timedOut])
  if (connection) connection.close()
  else if (mended) void connecting.then((late) => late.close())
  await connecting
  assert.equal(open, 0)
}

export async function wakeUpLost(sim, mended) {
  let limit = 1
  let running = 0
  const waiting = []
  function admit() {
    for (; running < limit && waiting.length > 0; running++) waiting.shift()()
  }
  async function limited(job) {
    await new Promise((resolve) => (waiting.push(resolve), admit()))
    await job()
    running--
    admit()
  }
  function raise() {
    limit++
    if (mended) admit()
  }
  // The first job needs the second, which can only start under the raised limit.
  let produce
  const produced = new Promise((resolve) => (produce = resolve))
  await Promise.all([
    limited(() => produced),
    sim.io('second job').then(() => limited(produce)),
    sim.io('new limit').then(raise),
  ])
}

export async function oppositeLocks(sim, mended) {
  const [a, b] = [new Mutex(), new Mutex()]
  async function transfer(first, second) {
    await sim.io('request')
    await first.hold(async () => {
      await sim.io('read')
      await second.hold(() => sim.io('write'))
    })
  }
  await Promise.all([transfer(a, b), mended ? transfer(a, b) : transfer(b, a)])
}

export async function lockHeldThroughJob(sim, mended) {
  const lock = new Mutex()
  const queue = []
  async function work() {
    if (mended) await (await lock.hold(() => queue.shift()))()
    else await lock.hold(() => queue.shift()())
  }
  async function request(name, ms) {
    await sim.io(name)
    const arrived = sim.now()
    queue.push(() => new Promise((resolve) => setTimeout(resolve, ms)))
    await work()
    return sim.now() - arrived
  }
  const [quick] = await Promise.all([request('quick', 1), request('slow', 5000)])
  assert(quick < 1000, `the quick request took ${quick} ms`)
}

// A caller that arrives in the same turn as a release gets in before the waiter has woken.
export async function lockHandedOver(sim, mended) {
  let held = false
  let inside = 0
  const waiting = []
  function release() {
    held = mended && waiting.length > 0
    waiting.shift()?.()
  }
  async function job() {
    if (held) await new Promise((resolve) => waiting.push(resolve))
    held = true
    assert.equal(++inside, 1, 'two jobs hold the lock')
    await sim.io('work')
    inside--
    release()
  }
  await Promise.all([job(), job(), sim.io('request').then(job)])
}
