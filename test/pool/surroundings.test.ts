// A pool in a process that has other things going on.

import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { code, makePool, printed, reasonOf, script, tempFile } from './helpers'

const pool = 'const pool = new ThreadPool({ module: work, threads: 1 })\n'

describe.each(['await pool.run', 'pool.runSync'])('%s', (call) => {
  test.each([
    [
      'a pipe',
      `const from = Readable.from(['a', 'b\\n']); from.pipe(process.stdout); await finished(from)`,
    ],
    ['a pipeline', `await pipeline(Readable.from(['a', 'b\\n']), process.stdout, { end: false })`],
    ['a Console', `new console.Console(process.stdout).log('ab')`],
    ['a callback', `await new Promise((resolve) => process.stdout.write('ab\\n', resolve))`],
    ['a corked stream', `process.stdout.cork(); console.log('ab'); process.stdout.uncork()`],
    ['a web stream', `await Writable.toWeb(process.stdout).getWriter().write('ab\\n')`],
  ])('writes output through %s before it settles', async (_, body) => {
    const module = tempFile(
      'writes.mjs',
      `import { Readable, Writable } from 'node:stream'
      import { finished, pipeline } from 'node:stream/promises'
      export async function write() { ${body} }`,
    )
    const source = `const pool = new ThreadPool({ module: ${JSON.stringify(module)} })
      ${call}('write'); console.log('settled'); process.exit()`
    expect(await script(source)).toEqual(printed('ab\nsettled\n'))
  })

  test('writes what a module logs before it fails to load', async () => {
    const module = tempFile('loud.mjs', 'console.log("loading"); throw new Error()')
    const source = `const pool = new ThreadPool({ module: ${JSON.stringify(module)} })
      try { ${call}('a') } catch (error) { console.log(error.code); process.exit() }`
    expect(await script(source)).toEqual(printed('loading\nERR_WAKEPOOL_LOAD\n'))
  })

  test('ends the process with code 1 if its failure is not caught', async () => {
    const { status, stderr } = await script(`${pool} ${call}('failInWorker', ['uncaught'])`)
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/Error: uncaught\s+at .*failInWorker/),
    ])
  })

  test("keeps a thread's exit code to itself", async () => {
    const source = `${pool} ${call}(() => void (process.exitCode = 5)); await pool.close()`
    expect(await script(source)).toEqual(printed(''))
  })

  test("runs a thread's exit listeners at close", async () => {
    const source = `${pool} ${call}(() => void process.on('exit', () => console.log('flushed')))
      await pool.close(); console.log('closed')`
    expect(await script(source)).toEqual(printed('flushed\nclosed\n'))
  })

  test('works under fake timers', async () => {
    const source = `import { install } from '@sinonjs/fake-timers'
      install({ toNotFake: ['nextTick'] })
      const pool = new ThreadPool({ module: work, threads: 1, grace: 0 })
      ${call}('id')
      try { ${call}(() => { for (;;); }, [], { timeout: 100 }) } catch (error) { console.log(error.code) }
      console.log(String(${call}('add', [1, 2]))); await pool.close()`
    expect(await script(source)).toEqual(printed('ERR_WAKEPOOL_TIMEOUT\n3\n'))
  })

  test("ignores the Worker's other options on Object.prototype", async () => {
    const source = `Object.assign(Object.prototype, {
        eval: true, env: { POLLUTED: '1' }, argv: ['x'], transferList: [1], stdin: true,
        resourceLimits: { maxOldGenerationSizeMb: 1 }, maxOldGenerationSizeMb: 1,
        transfer: 1, main: 1, grace: -1, concurrency: 0, force: 1,
      })
      const pool = new ThreadPool({ resourceLimits: {} })
      console.log(${call}(() => process.env.POLLUTED ?? 'clean', [], {})); await pool.close({})`
    expect(await script(source)).toEqual(printed('clean\n'))
  })

  test.each(['--max-old-space-size=200', '--unhandled-rejections=strict', '--frozen-intrinsics'])(
    'works under %s',
    async (flag) => {
      const source = `const pool = new ThreadPool(1)
        try { ${call}(() => { throw new Error('failed') }) } catch (error) { console.log(error.message) }`
      expect(await script(source, [flag, '--no-warnings'])).toEqual(printed('failed\n'))
    },
  )

  test('serves a script that is its own module', async () => {
    const entry = JSON.stringify(new URL('../../dist/index.mjs', import.meta.url))
    const file = tempFile(
      'self.mjs',
      `import { isMainThread } from 'node:worker_threads'
      import { ThreadPool } from ${entry}
      const pool = new ThreadPool({ module: import.meta.url })
      export const greet = () => 'hello'
      if (isMainThread) console.log(${call}('greet'))`,
    )
    const source = `await import((await import('node:url')).pathToFileURL(${JSON.stringify(file)}))`
    expect(await script(source)).toEqual(printed('hello\n'))
  })
})

test.each([
  ['a started pool', `await pool.ready()`],
  ['an unused pool', ''],
])('runSync works in an exit listener, on %s', async (_, before) => {
  const source = `${pool} ${before}
    process.on('exit', () => console.log(pool.runSync('later', [1, 'flushed'])))`
  expect(await script(source)).toEqual(printed('flushed\n'))
})

test('a call that nobody awaits holds the process', async () => {
  const source = `${pool} pool.run(() => new Promise((go) => setTimeout(go, 100)).then(() => console.log('done')))`
  expect(await script(source)).toEqual(printed('done\n'))
})

test('a cancelled call holds the process while it cleans up', async () => {
  const source = `const pool = new ThreadPool({ grace: 1e5 })
    const slow = () => new Promise((go) => setTimeout(go, 200)).then(() => console.log('clean'))
    pool.run(slow, [], { timeout: 1 }).catch(() => {})`
  expect(await script(source)).toEqual(printed('clean\n'))
})

test('a map that is never finished does not hold the process', async () => {
  const source = `${pool} await pool.map('echo', (function* () { for (;;) yield 1 })()).next()`
  expect(await script(source)).toEqual(printed(''))
})

test('a dozen pools on one signal cause no warning', async () => {
  const source = `const { signal } = new AbortController()
    await Promise.all(Array.from({ length: 12 }, () => new ThreadPool(1).run(() => {}, [], { signal })))`
  expect(await script(source)).toEqual(printed(''))
})

test('a target can end its thread while a pool of its own is busy', async () => {
  const entry = JSON.stringify(new URL('../../dist/index.mjs', import.meta.url))
  const source = `${pool}
    await pool.run(async () => {
      const inner = new (await import(${entry})).ThreadPool(1)
      await inner.ready()
      inner.run(() => { for (;;); })
      process.exit(3)
    }).catch((error) => console.log(error.code))`
  expect(await script(source)).toEqual(printed('ERR_WAKEPOOL_WORKER_DIED\n'))
})

test('a preload that takes the messages of parentPort fails the load, and says so', async () => {
  const preload = tempFile(
    'preload.mjs',
    `import { parentPort } from 'node:worker_threads'
    await new Promise((resolve) => parentPort.once('message', resolve))`,
  )
  const pool = makePool({ execArgv: ['--import', pathToFileURL(preload).href] })
  await expect(pool.run('add', [1, 2])).rejects.toMatchObject({
    ...code('LOAD'),
    message: expect.stringMatching(/must leave parentPort alone/),
  })
})

const captures = ['setUncaughtExceptionCaptureCallback', 'addUncaughtExceptionCaptureCallback']

test.each(captures.filter((name) => name in process))(
  'an error that %s takes is not blamed for a later exit',
  async (name) => {
    const pool = makePool()
    const capture = (method) =>
      new Promise((resolve) => {
        process[method](() => (setImmediate(resolve), true))
        setImmediate(() => {
          throw new Error('handled')
        })
      })
    await pool.run(capture, [name])
    const error = await reasonOf(pool.run('exit', [3]))
    expect([error.exitCode, error.cause]).toEqual([3, undefined])
  },
)

test('works under fake timers that were installed before it loaded', async () => {
  const source = `import FakeTimers from '@sinonjs/fake-timers'
    import { createRequire } from 'node:module'
    const clock = FakeTimers.install()
    const { ThreadPool } = createRequire(process.cwd() + '/')('wakepool')
    const pool = new ThreadPool(1)
    const sum = await pool.run((a, b) => a + b, [1, 2])
    const late = await pool.run(() => new Promise(() => {}), [], { timeout: 1 }).catch((e) => e.code)
    await pool.close({ force: true })
    clock.uninstall()
    console.log(sum, late)`
  expect(await script(source, [], '')).toEqual(printed('3 ERR_WAKEPOOL_TIMEOUT\n'))
})
