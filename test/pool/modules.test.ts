// Modules and targets that were not written with a pool in mind.

import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { code, makePool, reasonOf, sharedPool, tempFile, ways } from './helpers'

const LOADS = 0
const shared = sharedPool()
const countLoad = `const load = Atomics.add((await import('node:worker_threads')).workerData.cells, 0, 1)\n`
const poolOf = (source, options = {}) =>
  makePool({ module: tempFile('module.mjs', source), ...options })
const inline = (source) => new Function(`return ${source}`)()

describe.each(ways)('%s', (_, call) => {
  test.each([
    ['awaits as it loads', 'await new Promise((resolve) => setTimeout(resolve, 20))'],
    ['posts to its parent', 'parentPort.postMessage({ ready: true })'],
    ['listens to its parent', 'parentPort.on("message", () => process.exit(9))'],
    ['closes its parent port', 'parentPort.close()'],
    ["removes the process's listeners", 'process.removeAllListeners()'],
    ['brings its own Promise', 'globalThis.Promise = class extends Promise {}'],
    ['fakes the timers', 'globalThis.setTimeout = globalThis.setImmediate = () => {}'],
    ['fakes ticks', 'process.nextTick = globalThis.queueMicrotask = () => {}'],
    ['disarms process.exit', 'process.exit = () => {}'],
    ['freezes Object.prototype', 'Object.freeze(Object.prototype)'],
    ['extends the prototypes', 'Object.prototype.extra = Array.prototype.extra = () => {}'],
    ['wants no stack traces', 'Error.stackTraceLimit = 0'],
    ['wants raw stack traces', 'Error.prepareStackTrace = (_, frames) => frames'],
    ['breaks stack traces', 'Error.prepareStackTrace = () => { throw new Error("no stack") }'],
  ])('serves a module that %s', async (_, habit) => {
    const pool = poolOf(`import { parentPort } from 'node:worker_threads'
      ${habit}
      export const echo = async (value) => value
      export async function fail() { throw new RangeError('failed') }`)
    const options = { timeout: 100_000 }
    expect(await call(pool, 'echo', [{ a: [1] }], options)).toEqual({ a: [1] })
    expect(await reasonOf(call(pool, 'fail', [], options))).toMatchObject({ message: 'failed' })
    await pool.close()
    expect(pool.stats().restarts).toBe(0)
  })

  test("keeps a module URL's query", async () => {
    const path = tempFile('query.mjs', 'export const query = () => new URL(import.meta.url).search')
    expect(await call(makePool({ module: `${pathToFileURL(path)}?v=2` }), 'query')).toBe('?v=2')
  })

  test.each([
    ['a folder', () => dirname(tempFile('a.mjs', '')), 'ERR_UNSUPPORTED_DIR_IMPORT'],
    ['a text file', () => tempFile('a.txt', ''), 'ERR_UNKNOWN_FILE_EXTENSION'],
    ['a missing package', () => tempFile('a.cjs', 'require("not-there")'), 'MODULE_NOT_FOUND'],
  ])('reports %s as a failure to load', async (_, module, cause) => {
    expect(await reasonOf(call(makePool({ module: module() }), () => 1))).toMatchObject({
      ...code('LOAD'),
      cause: { code: cause },
    })
  })

  test('goes on with the first thread if a later one does not load', async () => {
    const source = `${countLoad} if (load > 0) throw new Error('port in use')
      export const slow = () => new Promise((resolve) => setTimeout(resolve, 5, 'done'))`
    const pool = poolOf(source, { threads: 2 })
    await call(pool, 'slow')
    await expect(pool.ready()).rejects.toThrow('port in use')
    expect(await call(pool, 'slow')).toBe('done')
    expect(pool.read(LOADS)).toBe(2)
  })

  test('follows an export that is assigned again', async () => {
    const pool = poolOf('export let next = () => ((next = () => 2), 1)')
    expect([await call(pool, 'next'), await call(pool, 'next')]).toEqual([1, 2])
  })

  test('says so if an export is a promise of something else', async () => {
    const pool = poolOf('export const settings = Promise.resolve({})')
    expect(await reasonOf(call(pool, 'settings'))).toMatchObject(code('NO_EXPORT'))
  })

  test.each([
    ['overflows the stack', 'function f() { return f() + 1 }', 'RangeError'],
    ['returns a broken thenable', '() => ({ get then() { throw new URIError() } })', 'URIError'],
    ['returns a getter that throws', '() => ({ get a() { throw new URIError() } })', 'URIError'],
    ['returns a promise in an object', '() => ({ late: Promise.resolve() })', 'DataCloneError'],
    ['returns a timer', '() => setTimeout(() => {})', 'DataCloneError'],
    ['returns a symbol', '() => Symbol()', 'DataCloneError'],
    ['throws a function', '() => { throw () => {} }', 'DataCloneError'],
    ['throws a frozen error', '() => { throw Object.freeze(new URIError()) }', 'URIError'],
    [
      'throws a revoked proxy',
      '() => { const { proxy, revoke } = Proxy.revocable({}, {}); revoke(); throw proxy }',
      expect.stringMatching(/DataCloneError|TypeError/),
    ],
    ['is a class', 'class {}', 'TypeError'],
    ['calls process.abort', '() => process.abort()', 'TypeError'],
  ])('keeps the thread of a target that %s', async (_, source, name) => {
    expect(await reasonOf(call(shared, inline(source)))).toMatchObject({ name })
    expect([await call(shared, 'add', [1, 2]), shared.stats().restarts]).toEqual([3, 0])
  })

  test.each([
    'async () => (await import("node:path")).posix.join("o", "k").replace("/", "")',
    '() => "ok" // a comment',
    'function () { return `o${"k"}` }',
    '({ "a name"() { return "ok" } })["a name"]',
    '(class { static method() { return "ok" } }).method',
    '() => { const text = "{ [native code] }"; return "ok" }',
  ])('runs the inline function %s', async (source) => {
    expect(await call(shared, inline(`${source}\n`))).toBe('ok')
  })

  test.each([
    'async () => { await null; return outside }',
    '() => { outside = 1 }',
    '() => [1].map(() => outside.field)',
    '(value = outside) => value',
  ])('names the variable that %s captured', async (source) => {
    await expect(call(shared, inline(source))).rejects.toThrow(/pass outside as an argument/)
  })

  test("leaves the message of a module's own ReferenceError alone", async () => {
    const error = await reasonOf(call(poolOf('export const typo = () => outside'), 'typo'))
    expect(error.message).toBe('outside is not defined')
  })
})

test.each([
  ['thenable.mjs', 'export const then = (a, b) => a + b'],
  ['thenable.cjs', 'exports.then = (a, b) => a + b'],
])('%s loads although it exports then', async (name, source) => {
  const pool = makePool({ module: tempFile(name, source) })
  expect(await pool.run('then', [1, 2])).toBe(3)
})
