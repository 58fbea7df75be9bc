import { describe, expect, test } from 'vitest'
import { BROKEN, failureOf, FREE, makePool, occupy, printed, reasonOf, script } from './helpers'
import { staysPending, TORN_DOWN, windows } from './helpers'

describe('at close', () => {
  test('each loaded thread awaits its teardown, after its calls', async () => {
    const pool = makePool({ threads: 3, teardown: 'tearDown' })
    await pool.run('id', [], { key: 0 })
    const release = await occupy(pool, { key: 1 })
    const last = pool.run('later', [20, 'finished'], { key: 1 })
    const closing = pool.close()
    expect(await staysPending(closing)).toBe(true)
    expect(pool.read(TORN_DOWN)).toBeLessThan(2)
    await Promise.all([release(), closing])
    expect([await last, pool.read(TORN_DOWN)]).toEqual(['finished', 2])
  })

  test('a teardown may take longer than a second', async () => {
    const pool = makePool({ teardown: 'tearDownAtGate' })
    await pool.ready()
    const closing = pool.close()
    expect(await staysPending(closing, 1300)).toBe(true)
    pool.open(FREE + 1)
    await closing
    expect(pool.read(TORN_DOWN)).toBe(1)
  })

  test('what a teardown throws is thrown once all threads have ended', async () => {
    const pool = makePool({ threads: 3, teardown: 'failTearDown' })
    await pool.ready()
    expect((await reasonOf(pool.close())).message).toBe('not torn down')
    expect([pool.read(TORN_DOWN), pool.stats().threads]).toEqual([2, 0])
  })

  test('force skips the teardown only of a thread that has calls running', async () => {
    const pool = makePool({ threads: 2, teardown: 'tearDown' })
    await pool.ready()
    await occupy(pool)
    await pool.close({ force: true })
    expect(pool.read(TORN_DOWN)).toBe(1)
  })

  test('force does not wait for a teardown that never ends', async () => {
    const pool = makePool({ teardown: 'tearDownForever' })
    await pool.ready()
    const closing = pool.close({ force: true })
    expect(await staysPending(closing, 8000)).toBe(false)
    expect(pool.read(TORN_DOWN)).toBe(1)
  })
})

test.each([
  ['idleTimeout', { idleTimeout: 1 }],
  ['recycling', { recycle: { calls: 1 } }],
])('%s runs the teardown, which has no pool', async (_, options) => {
  const pool = makePool({ ...options, teardown: 'tearDownCountingPools' })
  await pool.run('id')
  await pool.reaches(TORN_DOWN)
  expect(pool.read(FREE)).toBe(0)
})

test('a thread that dies, or does not load, runs no teardown', async () => {
  const pool = makePool({ teardown: 'tearDown' })
  await pool.ready()
  pool.open(BROKEN)
  await reasonOf(pool.run('exit', [1]))
  await reasonOf(pool.run('id'))
  await pool.close()
  expect(pool.read(TORN_DOWN)).toBe(0)
})

test('a teardown that is not exported is named in an error', async () => {
  const pool = makePool({ teardown: 'tearDwon' })
  expect((await failureOf(() => pool.run('id').then(() => pool.close()))).message).toContain(
    'tearDwon',
  )
})

const untilWarned = (source) => `
  const alive = setInterval(() => globalThis.gc?.(), 20)
  process.removeAllListeners('warning').once('warning', (warning) => {
    console.log(/not torn down/.test([warning.message, warning.cause, warning.detail]))
    clearInterval(alive)
  })
  ${source}`

test.each([
  ['idleTimeout', 'globalThis.kept = make({ idleTimeout: 1 }); await kept.run("id")'],
  ['recycling', 'globalThis.kept = make(); await kept.ready(); await kept.recycle()'],
  ['collection', 'await make().run("id")'],
])('a teardown that fails at %s is a warning', async (_, use) => {
  const make = `const make = (more) => new ThreadPool({ ...base, threads: 1, teardown: 'failTearDown', ...more })`
  expect(await script(untilWarned(`${make}\n${use}`), ['--expose-gc'])).toEqual(printed('true\n'))
})

describe('when the process ends', () => {
  const started = `
    const named = (name) => ({ module, workerData: { cells, name } })
    const all = [
      new ThreadPool({ ...named('old pool'), threads: 1, teardown: 'logTearDown' }),
      new Actor({ ...named('actor'), name: 'Disposable' }),
      new ThreadPool({ ...named('new pool'), threads: 1, teardown: 'logTearDown' }),
    ]
    for (const each of all.toReversed()) await each.run('id')
  `

  test('by itself, teardowns and disposals run in its exit event, newest first', async () => {
    const source = `process.on('beforeExit', () => console.log('beforeExit')); ${started}`
    expect(await script(source)).toEqual(printed('beforeExit\nnew pool\nactor\nold pool\n'))
  })

  test.each([
    ['teardown', `new ThreadPool({ ...base, teardown: 'failTearDown' })`],
    ['disposal', `new Actor({ module, name: 'Disposable', workerData: { cells, fails: true } })`],
  ])('a failed %s is written to stderr, and the others still run', async (_, failing) => {
    const { stdout, stderr } = await script(
      `${started}; const last = ${failing}; await last.run('id')`,
    )
    expect(stdout).toBe('new pool\nactor\nold pool\n')
    expect(stderr).toContain('not torn down')
  })

  test.for([
    ['process.exit', 'process.exit()', 0],
    ['process.exit in a timer', 'setTimeout(process.exit, 1, 3)', 3],
    ['an uncaught error', `setTimeout(() => JSON.parse('{'))`, 1],
    ['an unhandled rejection', `Promise.reject(new Error())`, 1],
    ['a signal', `process.kill(process.pid); await delay(1e4)`, windows ? 1 : 'SIGTERM'],
  ])('by %s, none runs', async ([, end, status]) => {
    const source = `${started}; console.log('started'); ${end}`
    expect(await script(source)).toMatchObject({ status, stdout: 'started\n' })
  })
})

test('teardowns that never end get ten seconds at recycling, and in all at the exit', async () => {
  const make = `new ThreadPool({ ...base, threads: 1, teardown: 'tearDownForever' })`
  async function timed(source) {
    const { status, stdout, stderr } = await script(source)
    return { status, told: stderr !== '', waited: Date.now() - Number(stdout) > 9500 }
  }
  const outcomes = await Promise.all([
    timed(`const pool = ${make}
      await pool.ready()
      console.log(Date.now())
      await pool.recycle()
      Atomics.store(cells, ${FREE}, 1)`),
    timed(`const pools = [${make}, ${make}]
      for (const pool of pools) await pool.ready()
      console.log(Date.now())`),
  ])
  expect(outcomes).toEqual(Array(2).fill({ status: 0, told: true, waited: true }))
})
