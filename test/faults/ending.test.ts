// A thread that ends in order finishes its I/O and runs its exit listeners.

import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { kinds, makePool, printed, range, script, tempFile } from './helpers'

const EXITED = 0
const LINES = range(50)
const written = LINES.map((n) => `${n}\n`).join('')
const contents = (path) => readFileSync(path, 'utf8')

describe.each(['writeLine', 'appendLine'])('what %s did not wait for is written', (target) => {
  const writeAll = (pool, path) => Promise.all(LINES.map((n) => pool.run(target, [path, n])))

  test.each(kinds)('when %s closes', async (_, make) => {
    const [pool, path] = [make(), tempFile('log', '')]
    await Promise.all([writeAll(pool, path), pool.close()])
    expect(contents(path)).toBe(written)
  })

  test('when a timer would keep its thread alive', async () => {
    const [pool, path] = [makePool(), tempFile('log', '')]
    await Promise.all([pool.run('keepTimer'), writeAll(pool, path), pool.close()])
    expect(contents(path)).toBe(written)
  })

  test('when its thread has been idle', async () => {
    const [pool, path] = [makePool({ idleTimeout: 1 }), tempFile('log', '')]
    await Promise.all([pool.run('bumpAtExit', [EXITED]), writeAll(pool, path)])
    await pool.reaches(EXITED)
    expect(contents(path)).toBe(written)
  })

  test('when the script ends', async () => {
    const path = tempFile('log', '')
    const source = `const pool = new ThreadPool({ module, threads: 1 })
      for (const n of [${LINES}]) pool.run('${target}', [${JSON.stringify(path)}, n])`
    expect([await script(source), contents(path)]).toEqual([printed(''), written])
  })
})

/** The least of three tries, which a busy machine spoils least. */
async function leastOf(measure) {
  return Math.min(await measure(), await measure(), await measure())
}

test.each(['keepTimer', 'keepSocket'])('close does not wait out %s', async (target) => {
  const ms = await leastOf(async () => {
    const pool = makePool()
    await Promise.all([pool.run(target), pool.run('bumpAtExit', [EXITED])])
    const began = performance.now()
    await pool.close()
    expect(pool.read(EXITED)).toBe(1)
    return performance.now() - began
  })
  expect(ms).toBeLessThan(900)
})

test('idle threads do not make the exit wait out their second', async () => {
  const source = `await new ThreadPool({ module, threads: 2 }).broadcast('keepTimer')
    console.log(Date.now())`
  const ms = await leastOf(async () => {
    const { stdout } = await script(source)
    return Date.now() - Number(stdout)
  })
  expect(ms).toBeLessThan(900)
})

const pool = 'new ThreadPool({ module, threads: 2 })'

test.each([
  ['each thread of a pool', `await ${pool}.broadcast('writeAtExit', [path])`, 2],
  ['a pool that was only blocked on', `${pool}.runSync('writeAtExit', [path])`, 1],
  ['an actor', `await new Actor({ module, name: 'Targets' }).run('writeAtExit', [path])`, 1],
  ["a pool inside a pool's thread", `await ${pool}.run('onInnerPool', ['writeAtExit', [path]])`, 1],
  [
    'a pool inside a Worker',
    `const inside = ({ module, path }) => new (require('wakepool').ThreadPool)({ module }).run('writeAtExit', [path])
    const { Worker } = await import('node:worker_threads')
    new Worker(\`(\${inside})(\${JSON.stringify({ module, path })})\`, { eval: true, execArgv: [] })`,
    1,
  ],
])('the end of a script runs the exit listeners of %s', async (_, use, times) => {
  const path = tempFile('log', '')
  expect(await script(`const path = ${JSON.stringify(path)}\n${use}`)).toEqual(printed(''))
  expect(contents(path)).toBe('exit\n'.repeat(times))
})

test("the end of a script writes what a thread's exit listener logs", async () => {
  const source = `await ${pool}.run(() => void process.on('exit', () => console.log('bye')))`
  expect(await script(source)).toEqual(printed('bye\n'))
})
