// A module loads wherever its owner could load it, and otherwise the error says why.

import { cpSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { checkout, code, everyWay, execute, makeActor, makePool, printed } from './helpers'
import { reasonOf, script, tempFile } from './helpers'

/** Writes the files in one folder, and gives that folder. */
function project(files) {
  const folder = realpathSync(dirname(tempFile('package.json', '{}')))
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return folder
}

describe('a top-level await that nothing can settle is a failed load', () => {
  const forever = 'await new Promise(() => {})'
  const failed = {
    ...code('LOAD'),
    message: expect.stringMatching(/top.level.*await|await.*top.level/i),
  }

  test.each([...everyWay, ['ready', (pool) => pool.ready()]])('for %s', async (_, call) => {
    const pool = makePool({ module: tempFile('stuck.mjs', forever) })
    expect(await reasonOf(call(pool, 'id'))).toMatchObject(failed)
  })

  test('for an actor', async () => {
    const actor = makeActor({ module: tempFile('stuck.mjs', forever) })
    expect(await reasonOf(actor.run('id'))).toMatchObject(failed)
  })

  test('in a module that is imported', async () => {
    const folder = project({ 'stuck.mjs': forever, 'work.mjs': `import './stuck.mjs'` })
    const pool = makePool({ module: join(folder, 'work.mjs') })
    expect(await reasonOf(pool.run('id'))).toMatchObject(failed)
  })
})

test.each([
  ['throws', 'throw new RangeError("no settings")', /RangeError: no settings\.?$/],
  ['has bad syntax', 'export const = 1', /SyntaxError: Unexpected token '='\.?$/],
])('the error of a module that %s ends with its cause', async (_, source, ending) => {
  const error = await reasonOf(makePool({ module: tempFile('bad.mjs', source) }).run('id'))
  expect(error).toMatchObject({ ...code('LOAD'), message: expect.stringMatching(ending) })
  expect(error.message).toContain('bad.mjs')
})

test('the error of a thread that crashes ends with its cause', async () => {
  expect((await reasonOf(makePool().run('crash'))).message).toMatch(/RangeError: stray\.?$/)
})

test("an inline function's import() works under vitest, or the error names it", async () => {
  const outcome = await makePool()
    .run(async () => (await import('node:path')).posix.sep)
    .catch((error) => error.message)
  expect(outcome).toMatch(/^\/$|import\(\)/)
  expect(outcome).not.toMatch(/pass __vite/)
})

test.each([
  ['a module', `new ThreadPool({ module }).run('add', [1, 2])`],
  ['no module', 'new ThreadPool(1).run(() => 3)'],
  ['a blocking call', `new ThreadPool({ module }).runSync('add', [1, 2])`],
  ['an actor', `new Actor({ module, name: 'Targets' }).run('add', [1, 2])`],
])('--import and --input-type together work with %s', async (_, call) => {
  const preload = pathToFileURL(tempFile('any.mjs', '')).href
  expect(await script(`console.log(await ${call})`, ['--import', preload])).toEqual(printed('3\n'))
})

test('a module loads through a hook of require that the owner preloads', async () => {
  const folder = project({
    'hook.cjs': `require.extensions['.ts'] = (module, file) =>
      module._compile(require('fs').readFileSync(file, 'utf8').replace('enum', 'const'), file)`,
    'three.ts': 'enum three = 3; exports.three = three',
    'work.ts': `enum { three } = require('./three'); exports.get = () => three`,
  })
  const source = `const { ThreadPool } = require('wakepool')
    new ThreadPool({ module: process.argv[1] }).run('get').then(console.log)`
  const flags = ['-r', join(folder, 'hook.cjs'), '-e', source, join(folder, 'work.ts')]
  expect(await execute([process.execPath, ...flags])).toEqual(printed('3\n'))
})

test.each([
  ['--no-addons', ['--no-addons']],
  ['--allow-addons', ['--permission', '--allow-fs-read=*', '--allow-worker']],
])('an addon that may not load blames %s', async (flag, flags) => {
  const source = `try { new (require('wakepool').ThreadPool)(1) } catch (error) { console.log(error.message) }`
  const { stdout } = await execute([process.execPath, ...flags, '-e', source])
  expect(stdout).toContain(flag)
  expect(stdout).not.toMatch(/platform|install/)
})

describe('in a module that imports a second copy of the package', () => {
  const work = `import { currentCall, move, sleep, ThreadPool } from 'wakepool'
    export function watch(cells) {
      const call = currentCall()
      Atomics.store(cells, 0, 1)
      for (const end = Date.now() + 5000; !call.cancelled && Date.now() < end;);
      globalThis.cancelled = call.cancelled
    }
    export const give = () => move((globalThis.moved = new ArrayBuffer(8)), [globalThis.moved])
    export const nap = () => sleep(5)
    export const nest = () => new ThreadPool(1).run(() => 3)`

  /** Gives what the script logs, or the messages of what it throws. */
  async function outcomeOf(source) {
    const folder = project({ 'work.mjs': work })
    const copy = join(folder, 'node_modules', 'wakepool')
    for (const part of ['package.json', 'dist', 'native']) {
      cpSync(join(checkout, part), join(copy, part), { recursive: true })
    }
    const { stdout } = await script(`
      const options = { module: ${JSON.stringify(join(folder, 'work.mjs'))}, threads: 1, grace: Infinity }
      const pool = new ThreadPool(options)
      try { ${source} } catch (error) { console.log(error.message, error.cause?.message) }`)
    const namesBoth = [copy, join(checkout, '.')].every((path) => stdout.includes(path))
    return namesBoth ? 'names both' : stdout.trim()
  }

  test.each([
    [
      'currentCall',
      `const controller = new AbortController()
      const call = pool.run('watch', [cells], { signal: controller.signal })
      await Promise.race([call, new Promise((go) => setInterval(() => cells[0] && go(), 1).unref())])
      controller.abort()
      await call.catch(() => {})
      console.log(await pool.run(() => globalThis.cancelled))`,
    ],
    ['move', `await pool.run('give'); console.log(await pool.run(() => moved.detached))`],
    ['a returned task', `console.log(await pool.run('nap') === undefined)`],
  ])('%s works, or the error names both copies', async (_, source) => {
    expect(await outcomeOf(source)).toBeOneOf(['true', 'names both'])
  })

  test('a pool made with the second copy works', async () => {
    expect(await outcomeOf(`console.log(await pool.run('nest'))`)).toBe('3')
  })
})
