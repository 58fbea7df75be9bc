import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { code, makePool, reasonOf, tempFile, ways } from './helpers'

const [ARRIVED, GATE, LOADS] = [0, 1, 2]
const countLoad = `Atomics.add((await import('node:worker_threads')).workerData.cells, ${LOADS}, 1)\n`

describe.each(ways)('%s', (way, call) => {
  test.each([
    ['exit', [3], { exitCode: 3 }],
    ['exit', [0], { exitCode: 0 }],
    ['crash', [], { cause: { name: 'RangeError', message: 'stray' } }],
    ['rejectUnhandled', [], { cause: { name: 'RangeError', message: 'stray' } }],
  ])('reports a death by %s(%j), and spares the other calls', async (target, args, details) => {
    const pool = makePool({ threads: 2 })
    const bystander = pool.run('hold', [ARRIVED, GATE])
    expect(await reasonOf(call(pool, target, args))).toMatchObject({
      ...code('WORKER_DIED'),
      ...details,
    })
    expect(await call(pool, 'add', [1, 2])).toBe(3)
    pool.open(GATE)
    await bystander
    expect(pool.stats()).toMatchObject({ threads: 2, restarts: 1, failed: 1, completed: 2 })
  })

  test('reports a full heap', async () => {
    const pool = makePool({ resourceLimits: { maxOldGenerationSizeMb: 32 } })
    const error = await reasonOf(call(pool, 'fillHeap'))
    expect(error).toMatchObject(code('WORKER_DIED'))
    expect(error.message).toMatch(way === 'run' ? /out of memory/ : /heap limit/)
    expect(await call(pool, 'add', [1, 2])).toBe(3)
  })

  test('leaves a thread alone that handles its own uncaught errors', async () => {
    const pool = makePool()
    const survives = () =>
      new Promise((resolve) => {
        process.on('uncaughtException', () => resolve('survived'))
        setImmediate(() => JSON.parse('{'))
      })
    expect(await call(pool, survives)).toBe('survived')
    expect(await reasonOf(call(pool, 'exit', [2]))).not.toHaveProperty('cause')
  })

  test.each([
    ['export const = 1', { cause: { name: 'SyntaxError' } }],
    ['throw new RangeError("at load")', { cause: { message: 'at load' } }],
    ['await import("./missing.mjs")', { cause: { code: 'ERR_MODULE_NOT_FOUND' } }],
    ['setImmediate(() => { throw null }); await new Promise(() => {})', { cause: null }],
    ['process.exit(4)', { exitCode: 4 }],
  ])('reports the load of %s, and does not try it in a loop', async (source, details) => {
    const pool = makePool({ module: tempFile('bad.mjs', countLoad + source), threads: 2 })
    const waiting = Array.from({ length: 20 }, () => reasonOf(pool.run('a')))
    const errors = [await reasonOf(call(pool, 'a')), ...(await Promise.all(waiting))]
    for (const error of errors) expect(error).toMatchObject({ ...code('LOAD'), ...details })
    expect(pool.read(LOADS)).toBeLessThanOrEqual(2)
  })

  test.each([
    ['a preload that is missing', () => ({ execArgv: ['--require', './missing.cjs'] })],
    [
      'a preload that exits',
      () => ({ execArgv: ['--require', tempFile('a.cjs', 'process.exit(5)')] }),
    ],
    ['a flag that Node refuses', () => ({ execArgv: ['--no-such-flag'] })],
    ['a heap too small to load in', () => ({ resourceLimits: { maxOldGenerationSizeMb: 4 } })],
  ])('reports %s', async (_, options) => {
    const pool = makePool(options())
    expect(await reasonOf(call(pool, 'add', [1, 2]))).toMatchObject(code('LOAD'))
    await pool.close()
  })
})

test('ready and broadcast report a module that does not load', async () => {
  const pool = makePool({ module: './missing.mjs', threads: 2 })
  for (const attempt of [() => pool.ready(), () => pool.ready(), () => pool.broadcast('a')]) {
    expect(await reasonOf(attempt())).toMatchObject({
      ...code('LOAD'),
      cause: { code: 'ERR_MODULE_NOT_FOUND' },
    })
  }
})

test('a later call tries a module again that did not load', async () => {
  const module = tempFile('mended.mjs', 'throw new Error("not yet")')
  const pool = makePool({ module })
  await expect(pool.run('a')).rejects.toThrow('not yet')
  writeFileSync(module, 'export const a = () => "mended"')
  let result
  while (result === undefined) result = await pool.run('a').catch(() => delay(50))
  expect(result).toBe('mended')
})

test('a death rejects every call that shares the thread, and no queued one', async () => {
  const pool = makePool({ concurrency: 3 })
  const calls = [['suspend', [ARRIVED, GATE]], ['suspend', [ARRIVED, GATE]], ['exit', [1]], ['id']]
  const outcomes = await Promise.allSettled(calls.map((each) => pool.run(...each)))
  expect(outcomes.map(({ status }) => status)).toEqual([
    'rejected',
    'rejected',
    'rejected',
    'fulfilled',
  ])
})

test('an uncaught error with no call running becomes a warning', async () => {
  const pool = makePool()
  await pool.run('crashLater', [GATE])
  const warned = once(process, 'warning')
  pool.open(GATE)
  expect((await warned)[0]).toMatchObject({ ...code('WORKER_DIED'), cause: { message: 'stray' } })
  expect(await pool.run('add', [1, 2])).toBe(3)
})

test.each(ways)(
  '%s reports a module that kills each thread just after loading',
  async (_, call) => {
    const source = `${countLoad} Promise.reject(new Error('left behind')); export const a = () => {}`
    const pool = makePool({ module: tempFile('stray.mjs', source) })
    const warned = once(process, 'warning')
    expect(await reasonOf(call(pool, 'a'))).toMatchObject({
      ...code('LOAD'),
      cause: { message: 'left behind' },
    })
    await warned
    expect(pool.read(LOADS)).toBe(2)
  },
)

test("one thread's failure to load does not keep another from being replaced", async () => {
  const source = `if (${countLoad} === 1) throw new Error('only once')
    export const exit = () => process.exit(1), one = () => 1`
  const pool = makePool({ module: tempFile('once.mjs', source), threads: 2 })
  await pool.run('one')
  await expect(pool.ready()).rejects.toThrow('only once')
  expect(await Promise.all([reasonOf(pool.run('exit')), pool.run('one')])).toMatchObject([
    code('WORKER_DIED'),
    1,
  ])
})

test.each([
  ['maxOldGenerationSizeMb', 0],
  ['maxOldGenerationSizeMb', 1],
  ['maxOldGenerationSizeMb', 2],
  ['codeRangeSizeMb', 1e9],
  ['stackSizeMb', 0.1],
])('a %s of %d, at which Node would abort, is refused', (name, size) => {
  const make = () => makePool({ resourceLimits: { [name]: size } })
  expect(make).toThrow(RangeError)
  expect(make).toThrow(name)
})
