// Importing this gives each test of the file a short time limit, so that a hang shows quickly.

import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { setTimeout as delay } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { onTestFinished, vi } from 'vitest'
import { makeActor as actorWithCells, makePool as poolWithCells } from '../pool/helpers'
import { LIMIT } from './fixtures/ways.mjs'

export { code, collect, printed, reasonOf, tempFile, until } from '../pool/helpers'
export { compute } from './fixtures/compute.mjs'
export * from './fixtures/ways.mjs'

vi.setConfig({ testTimeout: 20_000, hookTimeout: 20_000 })

export const checkout = fileURLToPath(new URL('../..', import.meta.url))
export const windows = process.platform === 'win32'
export const linuxHas = (program) =>
  process.platform === 'linux' && spawnSync(program, ['--version']).status === 0
export const range = (length) => Array.from({ length }, (_, n) => n)

export const without = (ways, ...names) => ways.filter(([name]) => !names.includes(name))

/** Pools, actors and child processes over one module, which exports the class `Targets`. */
export function over(module) {
  const makePool = (options = {}) => poolWithCells({ module, ...options })
  const makeActor = (options = {}) => actorWithCells({ module, name: 'Targets', ...options })
  const prelude = `import { Actor, ThreadPool } from 'wakepool'
    const module = ${JSON.stringify(module)}
    const cells = new Int32Array(new SharedArrayBuffer(256))
    const base = { module, workerData: { cells } }
    const delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
    const reaches = async (cell, count = 1) => { while (Atomics.load(cells, cell) < count) await delay(1) }
  `
  const command = (source, flags = []) => [
    process.execPath,
    ...flags,
    '--input-type=module',
    '-e',
    prelude + source,
  ]
  return {
    module,
    makePool,
    makeActor,
    kinds: Object.entries({ 'a pool': makePool, 'an actor': makeActor }),
    command,
    script: (source, flags?) => execute(command(source, flags)),
  }
}

export const { module, kinds, command, script, makePool, makeActor } = over(
  new URL('fixtures/work.mjs', import.meta.url),
)

/** Starts a process that ends with the test, at the latest. */
export function start([program, ...args], options = {}) {
  const stdio = ['ignore', 'pipe', 'pipe']
  const child = spawn(program, args, {
    cwd: checkout,
    stdio,
    killSignal: 'SIGKILL',
    ...LIMIT,
    ...options,
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  return child
}

export async function execute(command, options = {}) {
  const child = start(command, options)
  const [stdout, stderr, [status, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ])
  return { status: status ?? signal, stdout, stderr }
}

/** Gives a count once it has stopped changing. A slow machine can only make it too low. */
export async function atRest(count) {
  for (let last; last !== (last = count());) await delay(150)
  return count()
}

export async function collectGarbageUntil(condition) {
  do {
    await delay(5)
    globalThis.gc()
  } while (!condition())
}

/** Says whether a promise is still pending after a while. A slow machine can only say yes. */
export function staysPending(promise, ms = 50) {
  const settled = () => false
  return Promise.race([promise.then(settled, settled), delay(ms, true)])
}
