// The bodies that the stored schedules belong to. A string means nothing without its body, so never
// change one: add another. Each takes `note`, for what a trace does not show.

import assert from 'node:assert/strict'
import timers from 'node:timers/promises'
import { all, Channel, FakeSource, fromPromise, group, race, runAsync } from 'wakepool'
import { runLoop, runTask, sleep, timeout, yieldNow } from 'wakepool'

const captured = { setImmediate, clearTimeout, Date }
const delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
const turn = () => new Promise((resolve) => setImmediate(resolve))
const io = (sim, label) => fromPromise(() => sim.io(label))

export async function latencies(sim, note) {
  const chain = async (name, maxMs) => {
    for (let i = 0; i < 2; i++) note(await sim.io(name + i, { maxMs }).then(() => name))
    return name
  }
  const chains = [chain('a', 100), chain('b', 3), chain('c', 0), chain('d', 3)]
  const first = await Promise.race([chains[0], chains[1]])
  await Promise.all(chains)
  assert.equal(first, 'b')
}

export async function wrapped(sim, note) {
  const [loose, strict] = [[], []]
  const views = [sim.wrap(loose), sim.wrap(strict, { ordered: true })]
  const push = (item) => Promise.all(views.map((view) => view.push(item)))
  await Promise.all([push('a'), push('b'), sim.io('between').then(() => push('c'))])
  await views[1].push('d')
  note(loose.join(''), strict.join(''))
  assert.notEqual(loose[0], 'c')
}

export async function timersAndIo(sim, note) {
  let ticks = 0
  const interval = setInterval(() => note('tick', ++ticks), 30)
  const watchdog = setTimeout(() => note('watchdog'), 50)
  const aborted = AbortSignal.timeout(60)
  captured.clearTimeout(setTimeout(note, 5, 'cleared by a captured function'))
  await sim.io('first', { maxMs: 60 })
  watchdog.refresh()
  await Promise.all([sim.io('second', { maxMs: 60 }), delay(30), delay(0)])
  clearInterval(interval)
  note(Date.now(), performance.now(), process.hrtime(), Date.parse(Date()))
  note(new Date().constructor === captured.Date)
  assert(!aborted.aborted)
}

export async function immediates(sim, note) {
  const order = []
  const mark = (name) => () => order.push(name)
  setTimeout(mark('timer'), 1)
  const replies = ['x', 'y'].map((name) =>
    sim.io(name, { maxMs: 1 }).then(() => (order.push(name), setImmediate(mark(`after ${name}`)))),
  )
  for (const name of 'ab') setImmediate(mark(name))
  clearImmediate(setImmediate(mark('cleared')))
  process.nextTick(mark('tick'))
  await new Promise((resolve) => captured.setImmediate(resolve))
  await Promise.all([...replies, delay(2)])
  note(order)
  assert.equal(order.indexOf('b'), order.indexOf('a') + 1)
}

/** Notes how many microtasks each wait takes to end, since that orders the choices that follow. */
export async function promiseTimers(sim, note) {
  const controller = new AbortController()
  const { signal } = controller
  let hops = 0
  async function count() {
    for (hops = 0; hops < 9; hops++) await null
  }
  const watch = (name, wait) =>
    wait.catch((error) => error.name).then((value) => (note(name, value, hops), sim.io(name)))
  async function every(ms, most) {
    for await (const value of timers.setInterval(ms, 'tick', { signal })) {
      if (--most === 0) return (count(), value)
      await sim.io('slow reader', { maxMs: 30 })
    }
  }
  const waits = [
    watch('interval', every(25, 9)),
    watch('short interval', every(10, 2)),
    watch('timeout', timers.setTimeout(40, 'value', { signal })),
    watch('wait', timers.scheduler.wait(70, { signal })),
    watch('immediate', timers.setImmediate('value', { signal })),
    watch('yield', timers.scheduler.yield()),
    watch('text', timers.setTimeout('3', 'value')),
  ]
  await sim.io('abort')
  void count()
  controller.abort()
  waits.push(watch('too late', timers.setTimeout(1, 'value', { signal })))
  await Promise.all(waits)
  assert(sim.now() < 170)
}

export async function chance(sim, note) {
  const picks = [sim.choose(3), sim.choose(1), sim.choose(2 ** 32)]
  await sim.io('io', { maxMs: 10 * picks[0] })
  const random = [Math.random(), Math.random()]
  await delay(random[0] * 20)
  note(picks, random, sim.choose(2))
  assert(picks[0] < 2 || random[1] < 0.7)
}

export async function tasks(sim, note) {
  const lock = new Channel(2)
  let count = 0
  const increment = (name) =>
    function* () {
      yield* io(sim, name)
      yield* lock.send(name)
      const read = count
      yield* yieldNow()
      count = read + 1
      note(name, yield* lock.receive())
    }
  await runAsync(all([increment('a'), increment('b'), increment('c'), sleep(20)]))
  assert.equal(count, 3)
}

export async function taskTrees(sim, note) {
  const source = (name, remaining) => new FakeSource({ name, remaining })
  function* slow() {
    try {
      yield* sleep(30)
      return yield* io(sim, 'slow')
    } finally {
      note('slow ends', sim.now())
    }
  }
  const tree = group(function* (children) {
    const first = children.spawn(race([slow, io(sim, 'quick'), sleep(70.5)]))
    children.spawn(all([source('disk', 2), source('net', 1), sleep(0)]))
    yield* first
  })
  const outcomes = await Promise.all([
    runAsync(timeout(tree, { ms: 60 })),
    runAsync(source('x', 3)),
  ])
  note(outcomes.map(({ polls }) => polls))
}

export async function blocking(sim, note) {
  const pending = Promise.all([sim.io('reply'), delay(15)])
  note(runTask(all([sleep(10), sleep(20), yieldNow()])).polls, sim.now())
  await sim.io('next', { maxMs: 40 })
  note(runLoop(race([sleep(5), sleep(5)])).polls, sim.now())
  for (const end = Date.now() + 2; Date.now() < end;);
  await pending
  assert(sim.now() < 80)
}

export async function spinning(sim, note) {
  for (const start of [() => sim.io('reply'), () => delay(8), () => sim.io('late reply')]) {
    let done = false
    void start().then(() => (done = true))
    while (!done) await turn()
    note(sim.now())
  }
  let done = false
  setTimeout(() => (done = true), 300)
  while (!done) await sim.io('poll')
  assert(sim.now() % 5 !== 4)
}

export async function faults(sim) {
  const faults = [
    () => {},
    () => new Promise(() => {}),
    () => void Promise.reject(new Error('unhandled')),
    () => void setTimeout(() => assert.fail('uncaught'), 5),
    () => new Promise(() => setInterval(() => {}, 7)),
  ]
  await sim.io('start')
  await faults[sim.choose(faults.length)]()
  await sim.io('end', { maxMs: 10 })
}

export async function lockHandOver(sim, note) {
  let held = true
  const next = Promise.withResolvers()
  const enter = (name) => (note(name, held), assert(!held), (held = true))
  await Promise.all([
    sim.io('release', { maxMs: 2 }).then(() => ((held = false), next.resolve())),
    next.promise.then(() => enter('waiter')),
    sim.io('newcomer', { maxMs: 2 }).then(() => held || enter('newcomer')),
  ])
}
