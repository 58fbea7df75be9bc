// How many threads there are, when they start, and when they end.

import { execFile, spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { setTimeout as delay } from 'node:timers/promises'
import { promisify } from 'node:util'
import { describe, expect, test } from 'vitest'
import { makeActor, makePool, reasonOf, tempFile, until } from './helpers'

const [ARRIVED, GATE, COUNT] = [0, 1, 2]
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8').trim() : '')

/** The CPUs in this process's affinity mask, by number. */
function allowedCpus() {
  const [, list] = /Cpus_allowed_list:\s*(\S+)/.exec(read('/proc/self/status'))
  return list.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number)
    return Array.from({ length: last - first + 1 }, (_, index) => first + index)
  })
}

/** The whole CPUs that this process's control groups allow: Infinity outside a limited container. */
function quota() {
  const groups = [...read('/proc/self/cgroup').matchAll(/:(?:|cpu|cpu,cpuacct):(.*)/g)]
  const folders = groups.flatMap(([, path]) =>
    path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/')),
  )
  const limits = folders.flatMap((folder) => [
    read(`/sys/fs/cgroup${folder}/cpu.max`).split(' '),
    ['quota', 'period'].map((name) => read(`/sys/fs/cgroup/cpu${folder}/cpu.cfs_${name}_us`)),
  ])
  const shares = limits.map(([time, period]) => time / period).filter((share) => share > 0)
  return Math.max(1, Math.floor(Math.min(...shares)))
}

describe('by default, a pool has a thread for each CPU', () => {
  const linux = process.platform === 'linux'

  test("that the process may use, within a container's quota", async () => {
    const usable = linux ? Math.min(allowedCpus().length, quota()) : availableParallelism()
    expect(await makePool({ threads: undefined }).broadcast('id')).toHaveLength(usable)
  })

  test.runIf(linux && !spawnSync('taskset', ['-V']).error).each([1, 2])(
    'that taskset leaves it, of at most %i',
    async (count) => {
      const cpus = allowedCpus().slice(-count)
      const source = `new (require('wakepool').ThreadPool)().broadcast(() => {})
        .then(({ length }) => console.log(String(length)))`
      const args = ['-c', cpus.join(), process.execPath, '-e', source]
      const cwd = new URL('../..', import.meta.url)
      const { stdout } = await promisify(execFile)('taskset', args, { cwd })
      expect(stdout).toBe(`${Math.min(cpus.length, quota())}\n`)
    },
  )
})

test('ready starts every thread, and waits for the last to load', async () => {
  const source = `const { cells } = require('node:worker_threads').workerData
    if (Atomics.add(cells, ${ARRIVED}, 1) === 2) Atomics.wait(cells, ${GATE}, 0)
    exports.one = () => 1`
  const pool = makePool({ module: tempFile('gated.cjs', source), threads: 3 })
  let ready = false
  const readying = pool.ready().then(() => (ready = true))
  await pool.reaches(ARRIVED, 3)
  expect([await pool.run('one'), ready]).toEqual([1, false])
  pool.open(GATE)
  await readying
  expect(pool.stats().threads).toBe(3)
})

test('a thread that starts after a broadcast does not get it', async () => {
  const pool = makePool()
  expect(await pool.broadcast('bump', [COUNT])).toEqual([1])
  await reasonOf(pool.run('exit', [1]))
  expect(await pool.run('bump', [COUNT])).toBe(2)
})

describe('an idle thread', () => {
  test('stays by default', async () => {
    const pool = makePool()
    const thread = await pool.run('id')
    await delay(300)
    expect(await pool.run('id')).toBe(thread)
  })

  test('ends no sooner than idleTimeout, and by default none is spared', async () => {
    const pool = makePool({ idleTimeout: 150 })
    await pool.ready()
    const before = performance.now()
    const thread = await pool.run('id')
    await until(() => pool.stats().threads === 0)
    expect(performance.now() - before).toBeGreaterThan(149)
    expect(await pool.run('id')).not.toBe(thread)
    expect(pool.stats().restarts).toBe(0)
  })
})

test("an inline function sees its thread's globals, and not the owner's", async () => {
  const pool = makePool()
  await pool.run(() => void (globalThis.ofTheThread = 1))
  expect('__vitest_worker__' in globalThis).toBe(true)
  const look = () => ['ofTheThread' in globalThis, '__vitest_worker__' in globalThis]
  expect(await pool.run(look)).toEqual([true, false])
})

test('each actor has a thread and an instance of its own', async () => {
  const [one, other] = [makeActor(), makeActor()]
  one.open(GATE)
  other.open(GATE)
  const threads = await Promise.all([one, other].map((it) => it.run('suspend', [ARRIVED, GATE])))
  expect(new Set([0, ...threads]).size).toBe(3)
  expect([await one.run('add', [1]), await other.run('add', [2])]).toEqual([1, 2])
})
