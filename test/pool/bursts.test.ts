// A worker runs tiny calls in batches. One odd call in the middle must behave as it would alone.

import { describe, expect, onTestFinished, test } from 'vitest'
import { ThreadPool } from 'wakepool'
import { code, printed, reasonOf, script, tempFile, until } from './helpers'

const module = new URL('../fixtures/burst.mjs', import.meta.url)
const [ARRIVED, GATE, HELD, RELEASE] = [0, 1, 2, 3]
const [WAITS, THROWS, EXITS, SUSPENDS] = [1, 2, 3, 4]
const [CALLS, ODD, WARM_UP] = [2000, 1500, 20_000]

const ints = (length) => new Int32Array(new SharedArrayBuffer(4 * length))
const list = (length, make) => Array.from({ length }, (_, index) => make(index))

/** Queues a burst while every thread is held, and then lets it run. */
async function burst(how, { threads = 1, each = () => ({}), ...options } = {}) {
  const [cells, runs] = [ints(4), ints(CALLS + 1)]
  const pool = new ThreadPool({ module, threads, workerData: { cells, runs }, ...options })
  onTestFinished(() => pool.close({ force: true }))
  function open(gate) {
    Atomics.store(cells, gate, 1)
    Atomics.notify(cells, gate)
  }
  // Calls count as tiny only once V8 has compiled their path.
  await Promise.all(list(WARM_UP, () => pool.run('tiny', [CALLS])))
  const held = list(threads, () => pool.run('hold'))
  await until(() => Atomics.load(cells, HELD) === threads)
  const calls = list(CALLS, (i) => pool.run('tiny', [i, i === ODD ? how : 0], each(i)))
  const settled = Promise.allSettled(calls)
  open(RELEASE)
  await Promise.all(held)
  if (how === WAITS) await until(() => Atomics.load(cells, ARRIVED) === 1)
  const failed = async () => (await settled).flatMap((it, i) => ('reason' in it ? [i] : []))
  const notOnce = () => list(CALLS, (i) => i).filter((i) => runs[i] !== 1)
  return { pool, calls, runs, failed, notOnce, goOn: () => open(GATE) }
}

describe.each([
  ['plain calls', {}],
  ['calls with a key', { key: 0 }],
  ['calls with a timeout', { timeout: 60_000 }],
])('in a burst of %s', (_, options) => {
  const each = () => options

  test('a slow one holds up no result before it, and the stats are exact', async () => {
    const { pool, calls, goOn, failed, notOnce } = await burst(WAITS, { each })
    await Promise.all(calls.slice(0, ODD))
    const completed = WARM_UP + 1 + ODD
    expect(pool.stats()).toMatchObject({ completed, running: 1, queued: CALLS - ODD - 1 })
    goOn()
    expect([await failed(), notOnce()]).toEqual([[], []])
  })

  test.each([
    ['throws', THROWS, [ODD]],
    ['ends its thread', EXITS, [ODD]],
    ['gives a promise', SUSPENDS, []],
  ])('one that %s leaves each other to run once', async (_, how, failures) => {
    const { failed, notOnce } = await burst(how, { each })
    expect([await failed(), notOnce()]).toEqual([failures, []])
  })

  test('one that is aborted behind a slow one never runs', async () => {
    const controller = new AbortController()
    const { signal } = controller
    const withSignal = (i) => (i === ODD + 1 ? { ...options, signal } : options)
    const { goOn, failed, notOnce } = await burst(WAITS, { each: withSignal })
    controller.abort()
    goOn()
    expect([await failed(), notOnce()]).toEqual([[ODD + 1], [ODD + 1]])
  })
})

test('a slow call in a burst leaves the rest to a free thread', async () => {
  const { calls, goOn, notOnce } = await burst(WAITS, { threads: 2 })
  await Promise.all(calls.toSpliced(ODD, 1))
  goOn()
  expect(notOnce()).toEqual([])
})

test('a slow call in a burst times out, and no other does', async () => {
  const each = (i) => ({ timeout: i === ODD ? 300 : 60_000 })
  const { calls, failed, goOn } = await burst(WAITS, { each })
  expect(await reasonOf(calls[ODD])).toMatchObject(code('TIMEOUT'))
  goOn()
  expect(await failed()).toEqual([ODD])
})

test('a thread is recycled after exactly its calls, in a burst too', async () => {
  const { calls } = await burst(0, { recycle: { calls: WARM_UP + 1 + ODD } })
  const threads = await Promise.all(calls)
  expect(threads.findIndex((thread) => thread !== threads[0])).toBe(ODD)
})

test('an export that has been called often can still be assigned again, whatever its name', async () => {
  const name = '"]; throw 1 //\u2028\\'
  const source = `let n = 0, f = () => { if (++n === 200) f = () => 'new'; return 'old' }
    export { f as ${JSON.stringify(name)} }`
  await using pool = new ThreadPool({ module: tempFile('a.mjs', source), threads: 1 })
  const results = await Promise.all(list(300, () => pool.run(name)))
  expect(results).toEqual(list(300, (i) => (i < 200 ? 'old' : 'new')))
})

// One boxed integer makes V8 compile the target's loops for doubles, at half the speed.
test('integers reach a target unboxed, and -0 stays -0', async () => {
  const source = `
    await using pool = new ThreadPool(1)
    const isRight = (...args) => args.every((it) => !Number.isInteger(it) || Object.is(it, -0) || %IsSmi(it)) && Object.is(args.at(-1), -0)
    const [args, all] = [[250, 0.5, -0], []]
    for (let i = 0; i < 200; i++) {
      all.push(await pool.run(isRight, args), ...(await pool.split(isRight, 20, args)))
      all.push(...(await Array.fromAsync(pool.map(isRight, [1, 2, 3], { args }))))
    }
    console.log(all.every(Boolean))`
  expect(await script(source, ['--allow-natives-syntax'])).toEqual(printed('true\n'))
})
