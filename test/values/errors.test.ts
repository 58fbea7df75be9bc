import { runInNewContext } from 'node:vm'
import { describe, expect, test } from 'vitest'
import { WakepoolError } from 'wakepool'
import { assertSame } from './same.js'
import { endless, many, WAYS } from './trip.js'

const BUILT_IN = [
  Error,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
  WebAssembly.CompileError,
  WebAssembly.SuspendError,
]

class HttpError extends RangeError {
  status = 404
  retry = () => {}
  get name() {
    return 'HttpError'
  }
}

function OldError(message) {
  this.message = message
  Error.captureStackTrace(this)
}
OldError.prototype = Object.create(Error.prototype, { name: { value: 'OldError' } })

describe.each(WAYS)('through $name', ({ roundTrip, failure, call }) => {
  describe.each([
    ['sent as a value', roundTrip],
    ['thrown', (error) => failure('raise', [error])],
  ])('an error that is %s', (_, send) => {
    test.each(BUILT_IN)('keeps its built-in class, message and stack: %o', async (Class) => {
      const error = new Class('boom')
      const result = await send(error)
      expect(Object.getPrototypeOf(result)).toBe(Class.prototype)
      expect([result.message, Object.keys(result)]).toEqual(['boom', []])
      expect(result.stack.slice(0, error.stack.length)).toBe(error.stack)
    })

    test.each([
      ['no message', () => new Error()],
      ['an empty message', () => new Error('')],
      ['a long message', () => new Error('ж'.repeat(70_000))],
      ['a message that is no string', () => Object.assign(new Error('boom'), { message: 7 })],
      ['an enumerable message', () => Object.assign(new Error(), { message: 'late' })],
    ])('with %s keeps it so', async (_, make) => {
      const error = make()
      const result = await send(error)
      const messageOf = (each) => Object.getOwnPropertyDescriptor(each, 'message')
      expect(messageOf(result)).toStrictEqual(messageOf(error))
      expect(result.stack.startsWith(error.stack)).toBe(true)
    })

    test("keeps a subclass's name, cause and properties, less its functions", async () => {
      const result = await send(new HttpError('gone', { cause: new TypeError('why') }))
      expect(Object.getPrototypeOf(result)).toBe(RangeError.prototype)
      expect([result.name, result.message, result.cause.message]).toEqual([
        'HttpError',
        'gone',
        'why',
      ])
      expect(result.cause).toBeInstanceOf(TypeError)
      expect({ ...result }).toStrictEqual({ status: 404 })
    })

    test('keeps its errors, cycles, Buffers and hidden properties', async () => {
      const inner = Object.assign(new Error('inner'), { output: Buffer.from('hi') })
      const error = new AggregateError([inner, 2], 'both', { cause: inner })
      inner.outer = Object.defineProperty(error, 'hidden', { value: 1 })
      const result = await send(error)
      expect(result).toBeInstanceOf(AggregateError)
      expect(result.errors[0]).toBe(result.cause)
      expect(result.cause.outer).toBe(result)
      expect(result.cause.output).toStrictEqual(Buffer.from('hi'))
      expect([result.errors[1], result.hidden, Object.keys(result)]).toEqual([2, 1, []])
    })

    test('loses only the properties that cannot be sent', async () => {
      const shared = { long: 'x'.repeat(9000) }
      const error = Object.assign(new Error('boom'), {
        deep: { shared, blob: new Blob([]), list: [() => {}] },
        promise: Promise.resolve(),
        stream: new ReadableStream(),
        symbol: Symbol(),
        shared,
        nothing: undefined,
      })
      Object.defineProperty(error, 'getter', { enumerable: true, get: () => JSON.parse('{') })
      const result = await send(error)
      const deep = { shared, blob: expect.any(Blob), list: Array(1) }
      expect({ ...result }).toStrictEqual({ deep, shared, nothing: undefined })
      expect(result.deep.shared).toBe(result.shared)
    })

    test('has its plain objects and arrays pruned at any depth', async () => {
      const make = (lost) => ({
        status: 404,
        config: { ...lost, headers: Object.assign(Object.create(null), { a: 1 }, lost) },
        rows: many((i) => ({ i, ...lost })),
        foreign: Object.assign(runInNewContext('({ a: 1 })'), lost),
        keyed: Object.assign([1], lost),
        deep: Array(200)
          .fill(0)
          .reduce((inner) => [{ ...lost, inner }], 1),
      })
      const response = make({ adapter() {}, promise: Promise.resolve() })
      Object.defineProperty(response, 'getter', { enumerable: true, get: () => JSON.parse('{') })
      const list = [1, () => {}, 3]
      const result = await send(Object.assign(new Error('boom'), { response, list }))
      assertSame(result.response, structuredClone(make({})))
      expect(Object.entries(result.list)).toEqual(Object.entries({ 0: 1, 2: 3 }))
    })

    test('loses a class instance whole if it holds what cannot be sent', async () => {
      class Socket {
        fd = 1
        constructor(options) {
          this.options = options
        }
      }
      const options = { port: 80, lookup() {} }
      const request = {
        before: new Socket(options),
        options,
        after: new Socket(options),
        map: new Map([[1, () => {}]]),
        sound: new Socket({ port: 80 }),
      }
      const result = await send(Object.assign(new Error('boom'), { request }))
      expect(result.request).toStrictEqual({
        options: { port: 80 },
        sound: { fd: 1, options: { port: 80 } },
      })
    })

    test.each([undefined, { quota: 1, requested: 2 }, { quota: 0 }])(
      'may be a QuotaExceededError with %o',
      async (options) => {
        const error = new QuotaExceededError('full', options)
        const facts = (e) => [e.constructor, e.name, e.message, e.code, e.quota, e.requested]
        expect(facts(await send(error))).toEqual(facts(structuredClone(error)))
      },
    )

    test('arrives even if its name, message and stack all throw', async () => {
      const get = () => JSON.parse('{')
      const error = Object.assign(new TypeError(), { code: 1 })
      Object.defineProperties(error, { stack: { get }, name: { get }, message: { get } })
      const result = await send(error)
      expect([result.name, result.message, result.code]).toEqual(['TypeError', '', 1])
    })

    test('may come from another realm', async () => {
      const result = await send(runInNewContext('Object.assign(new RangeError("far"), { a: 1 })'))
      expect(result).toBeInstanceOf(RangeError)
      expect([result.message, result.a]).toEqual(['far', 1])
    })

    test('may only inherit from Error', async () => {
      const result = await send(new OldError('old'))
      expect(result).toBeInstanceOf(Error)
      expect([result.name, result.message]).toEqual(['OldError', 'old'])
    })

    test('may be a DOMException', async () => {
      const error = Object.assign(new DOMException('stop', 'AbortError'), { a: 1 })
      const result = await send(error)
      expect(result).toBeInstanceOf(DOMException)
      expect([result.name, result.message, result.code, result.a]).toEqual([
        'AbortError',
        'stop',
        20,
        1,
      ])
      expect(result.stack).toContain(error.stack)
    })

    test('may be a WakepoolError', async () => {
      const result = await send(new WakepoolError('ERR_WAKEPOOL_CLOSED', 'closed', { cause: 1 }))
      expect(result).toBeInstanceOf(WakepoolError)
      expect(result).toMatchObject({
        name: 'WakepoolError',
        code: 'ERR_WAKEPOOL_CLOSED',
        message: 'closed',
        cause: 1,
      })
    })
  })

  test("an error of Node's own keeps its code and its details", async () => {
    const error = await failure(() =>
      process.getBuiltinModule('node:fs').readFileSync('no such file'),
    )
    expect(error).toMatchObject({ code: 'ENOENT', syscall: 'open' })
  })

  test.each([null, undefined, 0, 'text', { a: [1] }])('%o can be thrown', async (value) => {
    expect(
      await call('raise', [value]).then(
        () => 'returned',
        (reason) => [reason],
      ),
    ).toEqual([value])
  })

  test('a thrown value that cannot be sent is described', async () => {
    const error = await failure(() => {
      throw { status: 418, retry() {} }
    })
    expect(error.name).toBe('DataCloneError')
    expect(error.message).toMatch(/status: 418.*retry/)
  })

  test('properties that cannot be sent are not tried over and over', async () => {
    let error = new Error('innermost')
    const lost = () => new Set([error, () => {}])
    for (let i = 0; i < 100; i++) {
      error = Object.assign(new Error('outer'), { a: lost(), b: lost() })
    }
    expect(Object.keys(await roundTrip(error))).toEqual([])
  })

  test('what is pruned in an error is still refused outside it', async () => {
    const config = { inner: { adapter() {} } }
    const alias = { config }
    const error = Object.assign(new Error('boom'), { config, alias })
    for (const value of [
      [error, config],
      [config, error],
      [error, alias],
    ]) {
      expect((await failure('echo', [value])).name).toBe('DataCloneError')
    }
  })

  test('receiving an error leaves Error.stackTraceLimit as it was', async () => {
    const limit = Error.stackTraceLimit
    await roundTrip(new Error('boom'))
    expect(Error.stackTraceLimit).toBe(limit)
  })
})

test('an error loses a property whole if it nests without end', async () => {
  const result = await WAYS[0].roundTrip(
    Object.assign(new Error('boom'), { endless: endless(), a: 1 }),
  )
  expect({ ...result }).toStrictEqual({ a: 1 })
})
