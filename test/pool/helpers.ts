import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { afterAll, onTestFinished } from 'vitest'
import { Actor, ThreadPool } from 'wakepool'

export const work = new URL('../fixtures/work.mjs', import.meta.url)
export const code = (name) => ({ name: 'WakepoolError', code: `ERR_WAKEPOOL_${name}` })

export async function until(condition) {
  while (!condition()) await delay(1)
}

function withCells(make, onEnd = onTestFinished) {
  const cells = new Int32Array(new SharedArrayBuffer(256))
  const made = make({ module: work, workerData: { cells } })
  onEnd(() => made.close({ force: true }).catch(() => {}))
  return Object.assign(made, {
    cells,
    read: (cell) => Atomics.load(cells, cell),
    reaches: (cell, count = 1) => until(() => Atomics.load(cells, cell) >= count),
    /** The same without the event loop. */
    blockUntil(cell, count = 1) {
      for (let seen; (seen = Atomics.load(cells, cell)) < count;) Atomics.wait(cells, cell, seen)
    },
    open(gate) {
      Atomics.store(cells, gate, 1)
      Atomics.notify(cells, gate)
    },
  })
}

/** A pool over the fixture, with one thread unless told, and the latches that it shares. */
export const makePool = (options = {}) =>
  withCells((base) => new ThreadPool({ ...base, threads: 1, ...options }))

/** The same for a whole file, whose cases leave it as it was. Starting a thread is what costs. */
export const sharedPool = () =>
  withCells((base) => new ThreadPool({ ...base, threads: 1 }), afterAll)

export const makeActor = (options = {}) =>
  withCells((base) => new Actor({ ...base, name: 'Counter', ...options }))

/** Both ways to call, as functions that give a promise. */
export const ways = [
  ['run', (pool, ...rest) => pool.run(...rest)],
  ['runSync', async (pool, ...rest) => pool.runSync(...rest)],
]

export const reasonOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a rejection, not ${value}`)),
    (reason) => reason,
  )

/**
 * Times out a call that has started, and gives the error once the thread is free. `runSync` may
 * time out before the start on a slow machine, so the time doubles until `started` holds.
 */
export async function timeOutStarted(pool, call, target, args, started = () => pool.read(0) > 0) {
  for (let timeout = 25; timeout < 30_000; timeout *= 2) {
    await pool.ready()
    const error = await reasonOf(call(pool, target, args, { timeout }))
    await call(pool, () => {})
    if (started()) return error
  }
  throw new Error('The call never started')
}

/** Waits until `blockNativelyWhile(lock)` is inside its native call. */
export const blockedOn = (lock) => until(() => readFileSync(lock, 'utf8') === 'blocked')

export async function collect(iterable, into = []) {
  for await (const value of iterable) into.push(value)
  return into
}

export function tempFile(name, text) {
  const folder = mkdtempSync(join(tmpdir(), 'wakepool-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

const PRELUDE = `import { Actor, ThreadPool } from 'wakepool'\nconst work = ${JSON.stringify(work)}\n`

/** Runs a script in a process of its own, with `ThreadPool`, `Actor` and `work` in scope. */
export function script(source, flags = [], prelude = PRELUDE) {
  const args = [...flags, '--input-type=module', '-e', prelude + source]
  const options = {
    cwd: fileURLToPath(new URL('../..', import.meta.url)),
    timeout: 180_000,
    maxBuffer: 1e8,
  }
  return new Promise((resolve) => {
    execFile(process.execPath, args, options, (error, stdout, stderr) => {
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr })
    })
  })
}

export const printed = (stdout) => ({ status: 0, stdout, stderr: '' })
