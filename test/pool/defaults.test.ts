import { dirname } from 'node:path'
import { SHARE_ENV } from 'node:worker_threads'
import { describe, expect, onTestFinished, test } from 'vitest'
import * as wakepool from 'wakepool'
import * as testing from 'wakepool/testing'
import { code, collect, makePool, printed, reasonOf, script, tempFile, ways } from './helpers'

const module = new URL('../fixtures/habits.mjs', import.meta.url)
const [ARRIVED, GATE] = [0, 1]
const unset = (...names) => Object.fromEntries(names.map((name) => [name, undefined]))

test('the package exports these names and no others', () => {
  expect(Object.keys(wakepool).sort().join(' ')).toBe(
    'Actor Channel FakeSource PENDING SharedMap ThreadPool WakepoolError all currentCall ' +
      'fromPromise group move pollFn race runAsync runLoop runTask sleep timeout yieldNow',
  )
  expect(Object.keys(testing).sort()).toEqual(['explore', 'replay', 'withCall'])
})

test.each(['wakepool', 'wakepool/testing'])('import and require give one %s', async (name) => {
  const source = `import * as imported from '${name}'
    const required = (await import('node:module')).createRequire(work)('${name}')
    console.log(Object.keys(imported).filter((name) => imported[name] !== required[name]))`
  expect(await script(source)).toEqual(printed('[]\n'))
})

test('1024 threads are allowed, and only those needed start', async () => {
  const pool = makePool({ threads: 1024 })
  expect([await pool.run('add', [1, 2]), pool.stats().threads]).toEqual([3, 1])
})

test('a cancelled call gets a second to end', async () => {
  const pool = makePool()
  const controller = new AbortController()
  const call = reasonOf(pool.run('hold', [ARRIVED, GATE], { signal: controller.signal }))
  await pool.reaches(ARRIVED)
  const before = performance.now()
  controller.abort()
  await Promise.all([call, pool.run('id')])
  expect(performance.now() - before).toBeGreaterThan(990)
  expect(pool.stats().restarts).toBe(1)
})

describe.each(ways)('%s', (_, call) => {
  test('takes undefined for the default of every option', async () => {
    const pool = makePool({
      ...unset('threads', 'concurrency', 'maxQueue', 'idleTimeout', 'minThreads', 'grace'),
      ...unset('module', 'workerData', 'env', 'execArgv', 'resourceLimits'),
    })
    const options = unset('signal', 'timeout', 'transfer', 'main')
    expect(await call(pool, (...args) => args, undefined, options)).toEqual([])
    await pool.close({ force: undefined })
  })

  test('ignores inherited options', async () => {
    const options = Object.create({ timeout: -1, signal: AbortSignal.abort(), unknown: 1 })
    expect(await call(makePool(), 'add', [1, 2], options)).toBe(3)
  })

  test('leaves frozen arguments and options as they are', async () => {
    const options = Object.freeze({ timeout: 1e6, transfer: Object.freeze([]) })
    expect(await call(makePool(), 'add', Object.freeze([1, 2]), options)).toBe(3)
  })

  test.each([0, '', false, null, [1], new Map([[1, 2]])])('gives workerData %o', async (data) => {
    expect(await call(makePool({ module, workerData: data }), 'getWorkerData')).toStrictEqual(data)
  })

  test('fails with a WakepoolError that is an Error', async () => {
    const error = await reasonOf(call(makePool(), 'missing'))
    expect(error).toBeInstanceOf(wakepool.WakepoolError)
    expect(error.stack).toMatch(/^WakepoolError: /)
    expect(error).toMatchObject(code('NO_EXPORT'))
  })
})

test("map takes undefined for each option's default", async () => {
  const options = unset('signal', 'timeout', 'ordered', 'settle')
  expect(await collect(makePool().map('echo', 'ab', options))).toEqual(['a', 'b'])
})

test('threads get a copy of the environment, unless it is shared', async () => {
  onTestFinished(() => void delete process.env.WAKEPOOL_SEEN)
  const write = (value) => void (process.env.WAKEPOOL_SEEN += value)
  process.env.WAKEPOOL_SEEN = 'owner'
  await makePool().run(write, [' copied'])
  await makePool({ env: SHARE_ENV }).run(write, [' shared'])
  expect(process.env.WAKEPOOL_SEEN).toBe('owner shared')
})

test('a relative module is fixed when the pool is made', async () => {
  const path = tempFile('here.mjs', 'export const where = () => "here"')
  const source = `process.chdir(${JSON.stringify(dirname(path))})
    const pool = new ThreadPool({ module: 'here.mjs' })
    process.chdir('..')
    console.log(await pool.run('where'))`
  expect(await script(source)).toEqual(printed('here\n'))
})

test("in a Worker of the user's own, a call is never cancelled and nothing moves", async () => {
  const inWorker = `const { currentCall, move } = require('wakepool')
    const store = new ArrayBuffer(1)
    console.log(JSON.stringify([currentCall().cancelled, move(store, [store]).byteLength]))`
  const source = `import { Worker } from 'node:worker_threads'
    new Worker(${JSON.stringify(inWorker)}, { eval: true, execArgv: [] })`
  expect(await script(source)).toEqual(printed('[false,1]\n'))
})
