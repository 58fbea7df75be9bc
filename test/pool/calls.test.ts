import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runInNewContext } from 'node:vm'
import { describe, expect, test } from 'vitest'
import { currentCall, move, ThreadPool } from 'wakepool'
import { code, makePool, reasonOf, sharedPool, tempFile, ways, work } from './helpers'

const shared = sharedPool()

describe.each(ways)('%s', (_, call) => {
  test('gives what a named export returns, async or not', async () => {
    const pool = makePool()
    expect(await call(pool, 'add', [2, 3])).toBe(5)
    expect(await call(pool, 'later', [1, 'late'])).toBe('late')
    expect(await call(pool, 'default')).toBe('the default')
  })

  test('waits for an export that is a promise of a function', async () => {
    const pool = makePool()
    expect(await call(pool, 'promised', ['once'])).toBe('promised once')
    expect(await call(pool, 'promised', ['twice'])).toBe('promised twice')
    await expect(call(pool, 'broken')).rejects.toThrow('no function after all')
  })

  test('waits for a proxy of a promise', async () => {
    const proxied = () =>
      new Proxy(Promise.resolve(1), {
        get: (promise, key) => (key === 'then' ? promise.then.bind(promise) : promise[key]),
      })
    expect(await call(shared, proxied)).toBe(1)
  })

  test('fails for a promise that cannot be chained', async () => {
    const unchainable = () =>
      Object.defineProperty(Promise.resolve(), 'constructor', {
        get() {
          throw new Error('no chain')
        },
      })
    await expect(call(shared, unchainable)).rejects.toThrow(/^no chain$/)
  })

  test('runs inline functions of every form, without a module', async () => {
    const pool = makePool({ module: undefined })
    const methods = {
      twice(n) {
        return 2 * n
      },
      async thrice(n) {
        return 3 * n
      },
    }
    expect(await call(pool, (a, b) => a * b, [6, 7])).toBe(42)
    expect(await call(pool, methods.twice, [4])).toBe(8)
    expect(await call(pool, methods.thrice, [4])).toBe(12)
    expect(await call(pool, () => ({ then: (resolve) => resolve('thenable') }))).toBe('thenable')
    await expect(call(pool, Math.max, [1])).rejects.toThrow(/target must be a function with source/)
  })

  test('names a variable that an inline function captured', async () => {
    const outside = Math.random()
    const error = await reasonOf(call(shared, () => outside))
    expect(error).toBeInstanceOf(ReferenceError)
    expect(error.message).toMatch(/pass outside as an argument.*`module`/)
  })

  test('takes more distinct targets than it numbers', async () => {
    const pool = makePool()
    for (let n = 0; n < 1100; n++) {
      expect(await call(pool, new Function('x', `return x + ${n}`), [1])).toBe(n + 1)
    }
  })

  test.each(['missing', 'notAFunction', 'toString', 'constructor', '__proto__', ''])(
    'lists the functions when %j is not one',
    async (name) => {
      const error = await reasonOf(call(shared, name))
      expect(error).toMatchObject(code('NO_EXPORT'))
      expect(error.message).toMatch(/\badd\b.*\becho\b/)
    },
  )

  test.each([null, undefined, 0, 'text', { a: 1 }])('rejects with a thrown %j', async (value) => {
    expect(await reasonOf(call(shared, 'throwIt', [value]))).toStrictEqual(value)
  })

  test('rejects with an error from another realm', async () => {
    const error = runInNewContext('new TypeError("foreign")')
    const reason = await reasonOf(call(shared, 'throwIt', [error]))
    expect(reason).toMatchObject({ name: 'TypeError', message: 'foreign' })
  })

  test('keeps what can be sent of an error', async () => {
    const error = await reasonOf(
      call(shared, () => {
        class Custom extends Error {}
        const extras = { name: 'Custom', code: 'E_CUSTOM', retry() {} }
        throw Object.assign(new Custom('outer', { cause: new Error('inner') }), extras)
      }),
    )
    expect(error).toMatchObject({ name: 'Custom', code: 'E_CUSTOM', cause: { message: 'inner' } })
    expect(error).not.toHaveProperty('retry')
  })

  test("shows the worker's frames and then the caller's", async () => {
    async function theCaller() {
      await call(shared, 'failInWorker')
    }
    expect((await reasonOf(theCaller())).stack).toMatch(/failInWorker[^]*theCaller/)
  })

  test('has a stack that can be read through a proxy, and assigned', async () => {
    const error = await reasonOf(call(shared, 'failInWorker'))
    expect(new Proxy(error, {}).stack).toMatch(/failInWorker/)
    const copy = Object.defineProperty({}, 'stack', Object.getOwnPropertyDescriptor(error, 'stack'))
    copy.stack = `${copy.stack} copied`
    expect(copy.stack).toMatch(/copied$/)
    error.stack = 'replaced'
    expect(error.stack).toBe('replaced')
  })

  test('keeps its thread after a result that cannot be sent', async () => {
    const thread = await call(shared, 'id')
    expect(await reasonOf(call(shared, () => () => {}))).toMatchObject({ name: 'DataCloneError' })
    expect(await call(shared, 'id')).toBe(thread)
  })

  test('works inside a worker', async () => {
    expect(await call(makePool(), 'nest', [1, 2])).toEqual([3, 4])
  })

  test('lets a getter among the arguments use the pool', async () => {
    const value = {
      get sum() {
        return shared.runSync('add', ['a', 'b'])
      },
    }
    expect(await call(shared, 'echo', [['first', value]])).toEqual(['first', { sum: 'ab' }])
  })

  test('refuses a call whose getter closes the pool', async () => {
    const pool = makePool()
    const value = {
      get closes() {
        return void pool.close()
      },
    }
    expect(await reasonOf(call(pool, 'echo', [value]))).toMatchObject(code('CLOSED'))
  })

  test('moves a result that is marked so', async () => {
    expect(await call(shared, 'moveBytes', [3])).toEqual({ bytes: new Uint8Array([7, 7, 7]) })
    expect(await call(shared, () => globalThis.moved.length)).toBe(0)
  })

  test.each(
    [
      [[7], /target must be .* not 7/],
      [['add', 'ab'], /args must be an array, not 'ab'/],
      [['add', Array(4e9)], /args must have at most/],
      [['add', [], null], /options must be an object/],
      [['add', [], { timeout: -1 }], /timeout must be .* not -1/],
      [['add', [], { timeout: NaN }], /timeout must be .* not NaN/],
      [['add', [], { signal: {} }], /signal must be an AbortSignal/],
      [['add', [], { signal: { aborted: false, addEventListener() {} } }], /be an AbortSignal/],
      [
        [
          'add',
          [],
          {
            signal: Object.assign(new AbortController().signal, {
              addEventListener: () => JSON.parse('{'),
            }),
          },
        ],
        /JSON/,
      ],
      [['add', [], { transfer: 1 }], /transfer must be an array/],
      [['add', [], { main: { log: 1 } }], /main.log must be a function/],
      [['add', [], { timeOut: 1 }], /Unknown option timeOut/],
    ].map(([args, message]) => [message, () => args]),
  )('says %s', async (message, args) => {
    await expect(call(shared, ...args())).rejects.toThrow(message)
    expect(await call(shared, 'add', [1, 1])).toBe(2)
  })
})

test('run gives a real promise, and never throws', async () => {
  const failed = makePool().run(undefined)
  expect(failed.constructor).toBe(Promise)
  await expect(failed).rejects.toThrow(TypeError)
})

test('arguments are read at the moment of the call', async () => {
  const value = { bytes: new Uint8Array(100_000), list: [1] }
  const result = makePool().run('echo', [value])
  value.list.push(2)
  value.bytes[0] = 1
  expect([(await result).list, (await result).bytes[0]]).toEqual([[1], 0])
})

test('runSync works while other calls are in flight', async () => {
  const pool = makePool({ threads: 2 })
  const others = Array.from({ length: 1000 }, (_, n) => pool.run('echo', [n]))
  expect(pool.runSync('echo', ['mine'])).toBe('mine')
  expect(await Promise.all(others)).toEqual([...others.keys()])
})

describe('the module', () => {
  test.each([work.href, fileURLToPath(work), relative('.', fileURLToPath(work))])(
    'can be given as %s',
    async (module) => expect(await makePool({ module }).run('add', [1, 2])).toBe(3),
  )

  test.each([
    ['module.exports = () => 1', 'default'],
    ['exports.one = () => 1', 'one'],
    ['module.exports = { n: 1, ["o" + "ne"]() { return this.n } }', 'one'],
    ['exports.n = 1; exports.one = function () { return this.n++ }', 'one'],
    ['exports.__esModule = true; exports.default = () => 1', 'default'],
    ['module.exports = new (class { one() { return 1 } })()', 'one'],
    ['module.exports = Promise.resolve(() => 1)', 'default'],
  ])('can be the CommonJS of %s', async (source, name) => {
    expect(await makePool({ module: tempFile('a b#c%20.cjs', source) }).run(name)).toBe(1)
  })

  test('is evaluated once a thread', async () => {
    const source = `Atomics.add(require('node:worker_threads').workerData.cells, 0, 1); exports.a = () => {}`
    const pool = makePool({ module: tempFile('once.cjs', source), threads: 3 })
    await pool.ready()
    await Promise.all(Array.from({ length: 50 }, () => pool.run('a')))
    expect(pool.read(0)).toBe(3)
  })
})

describe('options', () => {
  test.each([
    [0, RangeError, /threads .* not 0/],
    [{ threads: 0 }, RangeError, /threads .* not 0/],
    [{ threads: 1.5 }, RangeError, /threads .* not 1.5/],
    [{ threads: NaN }, RangeError, /threads .* not NaN/],
    [{ threads: 1025 }, RangeError, /threads .* not 1025/],
    [{ threads: '4' }, TypeError, /threads .* not '4'/],
    ['4', TypeError, /options must be an object/],
    [{ concurrency: 0 }, RangeError, /concurrency/],
    [{ concurrency: Infinity, maxQueue: 5 }, RangeError, /maxQueue .* not 5/],
    [{ threads: 1, minThreads: 2 }, RangeError, /minThreads .* not 2/],
    [{ idleTimeout: -1 }, RangeError, /idleTimeout/],
    [{ grace: '1' }, TypeError, /grace/],
    [{ module: 5 }, TypeError, /module .* not 5/],
    [{ module: new URL('data:,') }, TypeError, /module must be a file URL/],
    [{ execArgv: [1] }, TypeError, /execArgv\[0\]/],
    [{ env: 'A=1' }, TypeError, /env/],
    [{ resourceLimits: { stackSizeMb: 0.2 } }, RangeError, /stackSizeMb/],
    [{ maxThreads: 2 }, TypeError, /Unknown option maxThreads/],
  ])('%j is refused at once', (options, type, message) => {
    expect(() => new ThreadPool(options)).toThrow(type)
    expect(() => new ThreadPool(options)).toThrow(message)
  })

  test('a number is the count of threads', async () => {
    const pool = new ThreadPool(3)
    expect(await pool.broadcast(() => 1)).toEqual([1, 1, 1])
    await pool.close()
  })

  test("the Worker's own are passed through", async () => {
    const source = `const threads = require('node:worker_threads')
      exports.look = () => [threads.workerData, process.env, process.execArgv, threads.resourceLimits.stackSizeMb]`
    const pool = makePool({
      module: tempFile('look.cjs', source),
      workerData: { mine: true },
      env: { ONLY: 'this' },
      execArgv: ['--no-deprecation'],
      resourceLimits: { stackSizeMb: 2 },
    })
    expect(await pool.run('look')).toEqual([
      { mine: true },
      { ONLY: 'this' },
      ['--no-deprecation'],
      2,
    ])
  })
})

test("outside a pool's thread, a call is never cancelled and nothing moves", () => {
  const bytes = new Uint8Array(1)
  expect(currentCall()).toMatchObject({ cancelled: false, signal: { aborted: false } })
  expect(move(bytes, [bytes.buffer])).toBe(bytes)
  expect(bytes.length).toBe(1)
})

test('currentCall throws after the first await', async () => {
  await expect(makePool().run('currentCallTooLate')).rejects.toThrow(/before the first await/)
})
