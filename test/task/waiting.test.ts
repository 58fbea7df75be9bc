import { AsyncLocalStorage } from 'node:async_hooks'
import { getEventListeners } from 'node:events'
import { describe, expect, test, vi } from 'vitest'
import { all, Channel, fromPromise, group, race, runAsync, runLoop, runTask } from 'wakepool'
import { sleep, yieldNow } from 'wakepool'
import { attempt, code, executors, gate, never, noting, script } from './helpers.js'
import { source, thrownBy } from './helpers.js'

const boom = new Error('boom')

describe('runAsync', () => {
  test('makes its first poll at once, and no later one inside a wake', async () => {
    const leaf = gate()
    const running = runAsync(leaf.task)
    expect(leaf.polls).toBe(1)
    await new Promise(setImmediate)
    leaf.open('opened')
    expect(leaf.polls).toBe(1)
    expect(await running).toEqual({ value: 'opened', polls: 2 })
  })

  test('never polls if its signal is already aborted', async () => {
    const leaf = gate()
    await expect(runAsync(leaf.task, { signal: AbortSignal.abort(boom) })).rejects.toBe(boom)
    expect(leaf.polls).toBe(0)
  })

  test('shares one listener among the runs on a signal, and leaves none', async () => {
    const controller = new AbortController()
    const { signal } = controller
    await runAsync(source(1), { signal })
    expect(getEventListeners(signal, 'abort')).toHaveLength(0)
    const runs = Array.from({ length: 100 }, () => runAsync(sleep(1e9), { signal }))
    expect(getEventListeners(signal, 'abort')).toHaveLength(1)
    controller.abort(boom)
    for (const running of runs) await expect(running).rejects.toBe(boom)
    expect(getEventListeners(signal, 'abort')).toHaveLength(0)
  })

  const busy = {
    'a task that keeps waking': (turning) =>
      runAsync(function* () {
        while (turning()) yield* yieldNow()
      }),
    'a task that keeps waiting for settled promises': (turning) =>
      runAsync(function* () {
        while (turning()) yield* fromPromise(async () => {})
      }),
    async 'one short run after another'(turning) {
      while (turning()) await runAsync(yieldNow())
    },
    'two runs that wake each other'(turning) {
      const channel = new Channel(1)
      void runAsync(function* () {
        while (turning()) yield* channel.send(true)
        yield* channel.send(false)
      })
      return runAsync(function* () {
        while (yield* channel.receive());
      })
    },
  }

  test.each(Object.entries(busy))('lets the event loop turn under %s', async (_, keepBusy) => {
    let turns = 0
    const turn = () => ++turns < 20 && setImmediate(turn)
    setImmediate(turn)
    // A starved event loop would leave this busy for ever.
    const giveUp = performance.now() + 10_000
    await keepBusy(() => turns < 20 && performance.now() < giveUp)
    expect(turns).toBe(20)
  })

  test('yields to the event loop about every millisecond', async () => {
    let [turns, running] = [0, true]
    const turn = () => running && (turns++, setImmediate(turn))
    setImmediate(turn)
    // Each poll takes a millisecond or more, so a slow machine only adds turns.
    await runAsync(function* () {
      for (let i = 0; i < 60; i++) {
        for (const end = performance.now() + 1; performance.now() < end;);
        yield* yieldNow()
      }
    })
    running = false
    expect(turns).toBeGreaterThanOrEqual(20)
  })

  test('polls busy runs in rotation', async () => {
    const log = []
    function* chatty(name) {
      for (let i = 0; i < 3; i++) yield* noting(log, name, yieldNow())
    }
    await Promise.all([runAsync(chatty('a')), runAsync(chatty('b'))])
    expect(log.join('')).toBe('ababab')
  })

  test('waits for promises', async () => {
    const outcome = await runAsync(function* () {
      const value = yield* fromPromise(async () => 'kept')
      const rejected = yield* attempt(fromPromise(() => Promise.reject(null)))
      return [value, rejected, yield* attempt(fromPromise(() => JSON.parse('{')))]
    })
    expect(outcome).toEqual({ value: ['kept', null, expect.any(SyntaxError)], polls: 3 })
  })

  test('holds the process for a timer, and for nothing else', async () => {
    const printed = await script(`
      runAsync(pollFn(() => PENDING))
      runAsync(sleep(Infinity))
      runAsync(timeout(sleep(20), { ms: 1e12 })).then(() => console.log('slept'))
      runAsync(sleep(1e12), { signal: AbortSignal.timeout(5) }).catch(() => {})`)
    expect(printed).toBe('slept\n')
  })
})

describe('a wait that can never end', () => {
  test('gives DEADLOCK under runTask, after dropping the task', () => {
    for (const stuck of [never(), new Channel().receive(), sleep(Infinity)]) {
      const log = []
      const error = thrownBy(() => runTask(noting(log, 'dropped', all([sleep(1), stuck]))))
      expect([error.code, log]).toEqual(['ERR_WAKEPOOL_DEADLOCK', ['dropped']])
    }
  })

  test('gives DEADLOCK without waiting for the timer of a task that was dropped', () => {
    const error = thrownBy(() =>
      runTask(function* () {
        yield* race([sleep(1e9), source(1)])
        yield* never()
      }),
    )
    expect(error).toMatchObject(code('DEADLOCK'))
  })

  test('gives DEADLOCK under runLoop if no poll could change anything', () => {
    expect(thrownBy(() => runLoop(new Channel().receive()))).toMatchObject(code('DEADLOCK'))
  })

  test.each([runTask, runLoop])('gives NEEDS_EVENT_LOOP for async code under %o', (run) => {
    const start = vi.fn()
    const tasks = [
      Promise.resolve(),
      async () => start(),
      async function* () {},
      (async function* () {})(),
      () => Promise.resolve(),
      fromPromise(start),
      all([Promise.resolve()]),
      group(async () => start()),
      function* () {
        yield Promise.resolve()
      },
    ]
    for (const task of tasks) {
      const error = thrownBy(() => run(task))
      expect(error).toMatchObject(code('NEEDS_EVENT_LOOP'))
      expect(error.message).toMatch(/fromPromise under runAsync.*runSync/)
    }
    expect(start).not.toHaveBeenCalled()
  })

  test('is judged by the innermost executor', async () => {
    const promised = () => fromPromise(async () => 'settled')
    const inside = await runAsync(function* () {
      return [thrownBy(() => runTask(promised())).code, yield* promised()]
    })
    expect(inside.value).toEqual(['ERR_WAKEPOOL_NEEDS_EVENT_LOOP', 'settled'])
    const outside = runTask(function* () {
      return runAsync(promised())
    })
    expect((await outside.value).value).toBe('settled')
  })
})

test.each(['runTask', 'runAsync'])('%s uses no CPU while it waits for a timer', async (run) => {
  const printed = await script(`(async () => {
    await ${run}(sleep(50))
    const before = process.cpuUsage()
    await ${run}(sleep(1000))
    const { user, system } = process.cpuUsage(before)
    console.log((user + system) / 1000)
  })()`)
  expect(parseFloat(printed)).toBeLessThan(50)
})

test.each([
  'runTask(sleep(1e9))',
  'runLoop(sleep(1e9))',
  "runTask(new FakeSource({ remaining: 2 ** 52, name: 'endless' }))",
])('a worker can be terminated during %s', async (call) => {
  const inWorker = `
    Object.assign(globalThis, require('wakepool'))
    require('node:worker_threads').parentPort.postMessage('starting');${call}`
  const printed = await script(`
    const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(inWorker)}, { eval: true })
    worker.on('message', () => setTimeout(() => worker.terminate().then(() => console.log('ended')), 30))`)
  expect(printed).toBe('ended\n')
})

describe('AsyncLocalStorage', () => {
  const storage = new AsyncLocalStorage()

  test.each(executors)("%s keeps its caller's context", async (_, run) => {
    function* read() {
      yield* sleep(1)
      yield* yieldNow()
      return storage.getStore()
    }
    const runs = ['a', 'b'].map((name) => storage.run(name, run, all([read, group(read)])))
    const values = (await Promise.all(runs)).map(({ value }) => value.join(''))
    expect(values).toEqual(['aa', 'bb'])
  })

  test('a task keeps its context when it is woken, cancelled or aborted from another', async () => {
    const seen = []
    const leaf = gate(() => seen.push(storage.getStore()))
    const watched = () => never(() => seen.push(storage.getStore()))
    const controller = new AbortController()
    let child
    const task = group(function* (g) {
      child = g.spawn(watched())
      yield* leaf.task
      yield* watched()
    })
    const running = storage.run('own', runAsync, task, { signal: controller.signal })
    await storage.run('other', async () => {
      await new Promise(setImmediate)
      leaf.open()
      while (leaf.polls < 2) await new Promise(setImmediate)
      child.cancel()
      controller.abort(boom)
    })
    await expect(running).rejects.toBe(boom)
    expect(seen).toEqual(['own', 'own', 'own', 'own'])
  })
})
