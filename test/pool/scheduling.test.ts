import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { code, makePool, reasonOf, until, ways } from './helpers'

const [ARRIVED, GATE, COUNT] = [0, 1, 2]
const times = (length, make) => Array.from({ length }, (_, index) => make(index))

test('four threads run four calls at once, never five, and each call once', async () => {
  const pool = makePool({ threads: 4 })
  const calls = times(9, () => pool.run('hold', [ARRIVED, GATE]))
  await pool.reaches(ARRIVED, 4)
  expect(pool.stats()).toMatchObject({ threads: 4, running: 4, queued: 5 })
  expect(pool.read(ARRIVED)).toBe(4)
  pool.open(GATE)
  expect(new Set(await Promise.all(calls)).size).toBe(4)
  expect(pool.read(ARRIVED)).toBe(9)
})

test('a slow call delays none of the others', async () => {
  const pool = makePool({ threads: 4 })
  const slow = pool.run('hold', [ARRIVED, GATE])
  await Promise.all(times(200, () => pool.run('bump', [COUNT])))
  expect(pool.read(COUNT)).toBe(200)
  pool.open(GATE)
  await slow
})

test.each([2, 4])('long calls amid tiny ones still get all %i threads', async (threads) => {
  const pool = makePool({ threads })
  await pool.ready()
  for (let round = 0; round < 10; round++) {
    const tiny = times(20_000, (n) => pool.run('echo', [n]))
    const long = times(threads, () => pool.run('hold', [ARRIVED, COUNT + round]))
    pool.blockUntil(ARRIVED, threads * (round + 1))
    pool.open(COUNT + round)
    expect(new Set(await Promise.all(long)).size).toBe(threads)
    expect((await Promise.all(tiny)).every((value, n) => value === n)).toBe(true)
  }
})

test('a call goes to an idle thread before a new one starts', async () => {
  const pool = makePool({ threads: 4 })
  expect(pool.stats().threads).toBe(0)
  for (let n = 0; n < 200; n++) await pool.run('later', [0])
  expect(pool.stats().threads).toBe(1)
})

test('calls start in the order given, whatever they carry', async () => {
  const pool = makePool({ concurrency: 3 })
  const { signal } = new AbortController()
  const calls = times(1000, (n) => {
    const store = new ArrayBuffer(8)
    return pool.run('bump', [COUNT, store], [{}, { signal }, { transfer: [store] }][n % 3])
  })
  expect(await Promise.all(calls)).toEqual(times(1000, (n) => n + 1))
})

test('started threads take calls while the owner is busy', async () => {
  const pool = makePool({ threads: 2 })
  await pool.ready()
  const calls = times(5000, () => pool.run('bump', [COUNT]))
  pool.blockUntil(COUNT, 5000)
  expect(new Set(await Promise.all(calls)).size).toBe(5000)
})

test('a thread that is stuck in a stray timer holds up no call', async () => {
  const pool = makePool({ threads: 2 })
  await pool.ready()
  await pool.run('holdLater', [COUNT, ARRIVED, GATE])
  pool.open(COUNT)
  await pool.reaches(ARRIVED)
  expect(await pool.run('add', [1, 2])).toBe(3)
  pool.open(GATE)
})

test('a timer that a call leaves behind fires while the pool idles', async () => {
  const pool = makePool()
  await pool.run('bumpLater', [COUNT, 5])
  await pool.reaches(COUNT)
  expect(pool.read(COUNT)).toBe(1)
})

test('a thread that is busy with a pool of its own still takes calls', async () => {
  const pool = makePool({ concurrency: 2 })
  const busy = pool.run('serveInnerPool', [ARRIVED, GATE])
  await pool.reaches(ARRIVED, 100)
  for (let n = 1; n <= 10; n++) expect(await pool.run('bump', [COUNT])).toBe(n)
  pool.open(GATE)
  await busy
})

describe('event loops keep turning', () => {
  test("a worker's, between calls that block on the owner", async () => {
    const pool = makePool()
    const fired = await Promise.all(
      times(4, () => pool.run('workAndAsk', [], { main: { note() {} } })),
    )
    expect(fired.at(-1)).toBe(true)
  })

  test.each([
    ['map', 'echo', times(50, (n) => n)],
    ['stream', 'count', [50]],
  ])("the owner's, while it reads what %s has on hand", async (method, target, input) => {
    const pool = makePool()
    const values = pool[method](target, input)
    await values.next()
    await pool.run('id')
    let turned = false
    setTimeout(() => (turned = true))
    for (let n = 0; n < 20; n++) {
      await values.next()
      for (const end = performance.now() + 1; performance.now() < end;);
    }
    expect(turned).toBe(true)
  })

  test.each([1, 2000])("the owner's, with %i calls in flight", async (width) => {
    const pool = makePool()
    await pool.ready()
    let ticks = 0
    const timer = setInterval(() => ticks++, 1)
    await Promise.all(
      times(width, async () => {
        while (ticks < 20) await pool.run('add', [1, 2])
      }),
    )
    clearInterval(timer)
    expect(ticks).toBeGreaterThanOrEqual(20)
  })

  test.each([1, Infinity])("a worker's, at concurrency %d", async (concurrency) => {
    const pool = makePool({ concurrency })
    await pool.run('bumpLater', [COUNT, 20])
    while (pool.read(COUNT) === 0) await Promise.all(times(500, () => pool.run(async () => {})))
    expect(pool.read(COUNT)).toBe(1)
  })
})

describe('concurrency', () => {
  test('at 1, a suspended call keeps its thread', async () => {
    const pool = makePool()
    const calls = times(2, () => pool.run('suspend', [ARRIVED, GATE]))
    await pool.reaches(ARRIVED)
    expect(pool.stats()).toMatchObject({ running: 1, queued: 1 })
    pool.open(GATE)
    await Promise.all(calls)
  })

  test('above 1, that many are in flight on a thread', async () => {
    const pool = makePool({ concurrency: 3 })
    const calls = times(5, () => pool.run('suspend', [ARRIVED, GATE]))
    await pool.reaches(ARRIVED, 3)
    expect(pool.stats()).toMatchObject({ running: 3, queued: 2 })
    pool.open(GATE)
    await Promise.all(calls)
  })

  test('a thread is shared only when no other can be had', async () => {
    const pool = makePool({ threads: 3, concurrency: Infinity })
    await pool.run('id')
    const calls = times(3, () => pool.run('suspend', [ARRIVED, GATE]))
    await pool.reaches(ARRIVED, 3)
    pool.open(GATE)
    expect(new Set(await Promise.all(calls)).size).toBe(3)
  })

  test('50,000 calls that wait half a second are in flight together on two threads', async () => {
    const pool = makePool({ threads: 2, concurrency: Infinity })
    const calls = times(50_000, (n) => pool.run('waitForAll', [ARRIVED, 50_000, n]))
    expect(await Promise.all(calls)).toEqual(times(50_000, (n) => n))
  })
})

describe.each(ways)('maxQueue, through %s', (_, call) => {
  test('refuses one call more than fits, and detaches nothing', async () => {
    const pool = makePool({ threads: 2, concurrency: 2, maxQueue: 1 })
    const calls = times(5, () => pool.run('suspend', [ARRIVED, GATE]))
    const store = new ArrayBuffer(8)
    const refusal = await reasonOf(call(pool, 'echo', [store], { transfer: [store] }))
    expect(refusal).toMatchObject(code('QUEUE_FULL'))
    expect(store.byteLength).toBe(8)
    pool.open(GATE)
    await Promise.all(calls)
    expect(await call(pool, 'add', [1, 2])).toBe(3)
  })

  test('at 0, takes one call after another', async () => {
    const pool = makePool({ maxQueue: 0 })
    for (let n = 0; n < 500; n++) expect(await call(pool, 'echo', [n])).toBe(n)
  })
})

describe('idleTimeout', () => {
  test('ends idle threads, but for minThreads', async () => {
    const pool = makePool({ threads: 3, minThreads: 1, idleTimeout: 5 })
    await pool.ready()
    await until(() => pool.stats().threads === 1)
    const spared = await pool.run('id')
    await delay(50)
    expect(await pool.run('id')).toBe(spared)
    expect(pool.stats().restarts).toBe(0)
  })

  test.each(ways)('of 1 ms loses no call through %s', async (_, call) => {
    const pool = makePool({ threads: 2, idleTimeout: 1 })
    for (let n = 0; n < 40; n++) {
      expect(await call(pool, 'echo', [n])).toBe(n)
      await new Promise((resolve) => setTimeout(resolve, n % 3))
    }
  })
})

describe('broadcast', () => {
  test('runs once on every thread, busy ones too', async () => {
    const pool = makePool({ threads: 3 })
    const busy = pool.run('hold', [ARRIVED, GATE])
    await pool.reaches(ARRIVED)
    const ids = pool.broadcast('id')
    pool.open(GATE)
    expect(new Set(await ids).size).toBe(3)
    expect(await ids).toContain(await busy)
  })

  test('keeps its place in the order', async () => {
    const pool = makePool()
    const calls = [
      pool.run('bump', [COUNT]),
      pool.broadcast('bump', [COUNT]),
      pool.run('bump', [COUNT]),
    ]
    expect(await Promise.all(calls)).toEqual([1, [2], 3])
  })

  test('shares memory with every thread, and rejects with a failure', async () => {
    const pool = makePool({ threads: 3 })
    await pool.broadcast((cells) => Atomics.add(cells, 0, 1), [pool.cells])
    expect(pool.read(0)).toBe(3)
    await expect(pool.broadcast('failInWorker')).rejects.toThrow('failed')
  })

  test('reaches the replacement of a thread that dies first', async () => {
    const pool = makePool()
    const dying = reasonOf(pool.run('exit', [1]))
    expect(await pool.broadcast('add', [1, 2])).toEqual([3])
    expect(await dying).toMatchObject(code('WORKER_DIED'))
  })
})

describe('stats', () => {
  test('counts each call in one total', async () => {
    const pool = makePool({ maxQueue: 3, grace: Infinity })
    await Promise.allSettled([
      pool.run('later', [20]),
      pool.run('failInWorker'),
      pool.run('exit', [1]),
      pool.run('awaitAbort', [ARRIVED, COUNT], { timeout: 1 }),
      pool.run('id'),
      pool.run('id', [], { signal: AbortSignal.abort() }),
      pool.run('echo', [Symbol('unsendable')]),
    ])
    await pool.close()
    const { waitMs, runMs, ...counts } = pool.stats()
    expect(counts).toMatchObject({
      threads: 0,
      queued: 0,
      running: 0,
      completed: 1,
      failed: 3,
      cancelled: 2,
      refused: 1,
      restarts: 1,
    })
    expect(Math.min(waitMs, runMs)).toBeGreaterThan(15)
  })

  test('adds up at any moment', async () => {
    const pool = makePool({ threads: 2 })
    await pool.ready()
    for (let submitted = 1; submitted <= 3000; submitted++) {
      pool.run('add', [1, 2])
      const { queued, running, completed } = pool.stats()
      expect([queued + running + completed, running <= 2]).toEqual([submitted, true])
    }
    await pool.close()
  })
})

test.each([[[]], [['last']]])(
  'a queued port whose other end sends %j and closes arrives so',
  async (sent) => {
    const pool = makePool()
    const blocker = pool.run('hold', [ARRIVED, GATE])
    const { port1, port2 } = new MessageChannel()
    const readAll = (port, read = []) =>
      new Promise((resolve) =>
        port.on('message', (each) => read.push(each)).on('close', () => resolve(read)),
      )
    const call = pool.run(readAll, [port2], { transfer: [port2] })
    for (const message of sent) port1.postMessage(message)
    port1.close()
    await pool.reaches(ARRIVED)
    pool.open(GATE)
    await blocker
    expect(await call).toEqual(sent)
  },
)

test('results of short calls arrive though the rest of a deep queue is stuck', async () => {
  const pool = makePool()
  const short = (n) => {
    for (const end = performance.now() + 0.02; performance.now() < end;);
    return n
  }
  for (let gate = 1; gate < 10; gate++) {
    const numbers = Array.from({ length: 200 + gate }, (_, n) => n)
    const before = numbers.map((n) => pool.run(short, [n]))
    const stuck = [pool.run('hold', [0, gate])]
    for (let n = 0; n < 2000; n++) stuck.push(pool.run('echo', [n]))
    expect(await Promise.all(before)).toEqual(numbers)
    pool.open(gate)
    await Promise.all(stuck)
  }
})
