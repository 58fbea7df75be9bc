// What only a whole process can show: exits, output, and what is left behind.

import { existsSync, rmSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { printed, script, tempFile, until } from './helpers'

describe.each(['await pool.run', 'pool.runSync'])('%s', (call) => {
  const pool = 'const pool = new ThreadPool({ module: work, threads: 1, grace: 50 })\n'

  test('lets a script that never closes its pool end', async () => {
    expect(await script(`${pool} console.log(${call}('later', [20, 'got it']))`)).toEqual(
      printed('got it\n'),
    )
  })

  test('ends a script after the grace of a call that timed out', async () => {
    const source = `${pool} await pool.ready()
      try { ${call}(() => { for (;;); }, [], { timeout: 100 }) } catch (error) { console.log(error.code) }`
    expect(await script(source)).toEqual(printed('ERR_WAKEPOOL_TIMEOUT\n'))
  })

  test('writes all output, in order, before a failure that ends the process', async () => {
    const source = `${pool}
      try {
        ${call}(() => {
          console.log('one')
          process.stdout.write(Buffer.from('twø\\n'))
          process.stdout.write('74687265650a', 'hex')
          console.error('apart')
          throw new Error()
        })
      } catch {
        console.log('rejected')
        process.exit(7)
      }`
    expect(await script(source)).toEqual({
      status: 7,
      stdout: 'one\ntwø\nthree\nrejected\n',
      stderr: 'apart\n',
    })
  })

  test('writes the last output of a thread that dies', async () => {
    const source = `${pool}
      try {
        ${call}(() => { for (let n = 0; n < 5000; n++) console.log(String(n)); process.exit(1) })
      } catch { console.log('died') }`
    const lines = Array.from({ length: 5000 }, (_, n) => `${n}\n`).join('')
    expect(await script(source)).toEqual(printed(`${lines}died\n`))
  })

  test('writes output during a call', async () => {
    const source = `${pool}
      const gate = new Int32Array(new SharedArrayBuffer(4))
      const write = process.stdout.write.bind(process.stdout)
      process.stdout.write = (text) => (Atomics.store(gate, 0, 1), Atomics.notify(gate, 0), write(text))
      ${call}((gate) => { console.log('meanwhile'); Atomics.wait(gate, 0, 0) }, [gate])`
    expect(await script(source)).toEqual(printed('meanwhile\n'))
  })

  test('writes to both streams in one order, before the call settles', async () => {
    const source = `${pool}
      const [seen, write] = [[], process.stdout.write.bind(process.stdout)]
      for (const name of ['stdout', 'stderr'])
        process[name].write = (text) => seen.push(...[...String(text)].map((it) => name + it))
      ${call}(() => [...'1234'].forEach((n) => void (n % 2 ? process.stderr : process.stdout).write(n)))
      write(seen.join(' '))`
    expect(await script(source)).toEqual(printed('stderr1 stdout2 stderr3 stdout4'))
  })

  test('ignores options on Object.prototype', async () => {
    const source = `
      Object.assign(Object.prototype, { module: './missing.mjs', execArgv: ['--require', './missing.cjs'], workerData: 1, threads: 0, timeout: -1 })
      const pool = new ThreadPool({})
      console.log(${call}(() => 'ran', [], {}))`
    expect(await script(source)).toEqual(printed('ran\n'))
  })

  test('uses no CPU while it waits, nor does the idle pool', async () => {
    const source = `${pool}
      ${call}('later', [200])
      const before = process.cpuUsage()
      ${call}('later', [700])
      await new Promise((resolve) => setTimeout(resolve, 700))
      const { user, system } = process.cpuUsage(before)
      console.log(user + system < 140_000 || user + system)`
    expect(await script(source)).toEqual(printed('true\n'))
  })
})

test.each([
  ['an unused pool', ''],
  ['threads that are starting', 'pool.ready(); await null'],
  ['threads that are idle', 'await pool.ready()'],
])('closing %s holds the process until it is done', async (_, before) => {
  const source = `const pool = new ThreadPool({ module: work, threads: 3 }); ${before}
    await pool.close()
    console.log('closed')`
  expect(await script(source)).toEqual(printed('closed\n'))
})

test.each([
  ['a paused stream', `await new ThreadPool({ module: work }).stream('count', [Infinity]).next()`],
  ['an idle timeout', `await new ThreadPool({ idleTimeout: 1e6 }).run(() => {})`],
  ['the timeout of a finished call', `await new ThreadPool().run(() => {}, [], { timeout: 1e6 })`],
  ["a worker's interval", `await new ThreadPool().run(() => void setInterval(() => {}, 1e6))`],
  ['an actor', `await new Actor({ module: work, name: 'Counter' }).run('add', [1])`],
  ['an unused actor', `new Actor({ module: work, name: 'Counter' })`],
])('%s does not hold the process', async (_, source) => {
  expect(await script(`${source}; console.log('end')`)).toEqual(printed('end\n'))
})

test('process.exit during a call keeps the output so far', async () => {
  const source = `const pool = new ThreadPool(1)
    const logged = new Int32Array(new SharedArrayBuffer(4))
    await pool.run((cell) => void (globalThis.logged = cell), [logged])
    pool.run(() => { console.log('last words'); Atomics.store(logged, 0, 1); for (;;); })
    while (Atomics.load(logged, 0) === 0);
    process.exit(0)`
  expect(await script(source)).toEqual(printed('last words\n'))
})

test.each([
  ['process.exit', 'process.exit()'],
  ['the end of a script', 'controller.abort()'],
])('%s waits for a native call that cannot be interrupted', async (_, leave) => {
  const lock = tempFile('lock', '')
  const source = `import fs from 'node:fs'
    const [lock, controller] = [${JSON.stringify(lock)}, new AbortController()]
    const pool = new ThreadPool({ module: work, threads: 1, grace: 0 })
    pool.run('blockNativelyWhile', [lock], { signal: controller.signal }).catch(() => {})
    while (fs.readFileSync(lock, 'utf8') !== 'blocked') await new Promise((go) => setTimeout(go, 1))
    fs.writeFileSync(lock + '.leaving', '')
    ${leave}`
  let ended = false
  const running = script(source).finally(() => (ended = true))
  await until(() => ended || existsSync(`${lock}.leaving`))
  await delay(500)
  expect(ended).toBe(false)
  rmSync(lock)
  expect(await running).toEqual(printed(''))
})

test('200 pools leave no memory, threads or file descriptors behind', async () => {
  const source = `import { usage } from './scripts/usage.mjs'
    async function cycle(count) {
      for (let n = 0; n < count; n++) {
        const pool = new ThreadPool(1)
        await pool.run((text) => text, ['x'.repeat(1e6)])
        await pool.close()
      }
      return usage()
    }
    const before = await cycle(20)
    let after = await cycle(180)
    // The system may list a thread for a moment after it has ended.
    for (let n = 0; n < 100 && after.threads > before.threads; n++) after = await usage()
    console.log(JSON.stringify([before, after]))`
  const { stdout, stderr } = await script(source, ['--expose-gc'])
  const [before, after] = JSON.parse(stdout)
  expect([stderr, after.descriptors]).toEqual(['', before.descriptors])
  expect(after.threads - before.threads).toBeLessThanOrEqual(0)
  expect(after.heap - before.heap).toBeLessThan(2e6)
  expect(after.rss - before.rss).toBeLessThan(60e6)
})

test('a million queued calls take memory in proportion, and give it back', async () => {
  const source = `import { usage } from './scripts/usage.mjs'
    const pool = new ThreadPool({ module: work, threads: 1 })
    await pool.ready()
    const before = await usage()
    const gate = new Int32Array(new SharedArrayBuffer(4))
    pool.run((gate) => Atomics.wait(gate, 0, 0), [gate])
    let calls = Array.from({ length: 1e6 }, (_, n) => pool.run('echo', [n]))
    const queued = await usage()
    Atomics.store(gate, 0, 1)
    Atomics.notify(gate, 0)
    const right = (await Promise.all(calls)).every((value, n) => value === n)
    calls = undefined
    const after = await usage()
    console.log(JSON.stringify({ right, each: (queued.rss - before.rss) / 1e6, left: after.heap - before.heap }))`
  const { right, each, left } = JSON.parse((await script(source, ['--expose-gc'])).stdout)
  expect(right).toBe(true)
  expect(each).toBeLessThan(600)
  expect(left).toBeLessThan(2e6)
})
