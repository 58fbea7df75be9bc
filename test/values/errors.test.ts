import { runInNewContext } from 'node:vm'
import { describe, expect, test } from 'vitest'
import { WakepoolError } from 'wakepool'
import { WAYS } from './trip.js'

const BUILT_IN = [
  Error,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
  WebAssembly.CompileError,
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
      expect({ ...(await send(error)) }).toStrictEqual({ shared, nothing: undefined })
    })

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
    for (let i = 0; i < 100; i++) {
      error = Object.assign(new Error('outer'), { a: [error, () => {}], b: [error, () => {}] })
    }
    expect(Object.keys(await roundTrip(error))).toEqual([])
  })

  test('receiving an error leaves Error.stackTraceLimit as it was', async () => {
    const limit = Error.stackTraceLimit
    await roundTrip(new Error('boom'))
    expect(Error.stackTraceLimit).toBe(limit)
  })
})
