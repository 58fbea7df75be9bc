import { execFileSync } from 'node:child_process'
import { EventEmitter } from 'node:events'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { runInNewContext } from 'node:vm'
import { parse } from 'acorn'
import { describe, expect, test } from 'vitest'
import { assertSame } from './same.js'
import { many, nest, pool, WAYS } from './trip.js'

const require = createRequire(import.meta.url)
const range = (length, make) => Array.from({ length }, (_, i) => make(i))
const without = (array, index) => (delete array[index], array)
const hide = (array, index) => Object.defineProperty(array, index, { enumerable: false })

class Point {
  #hidden = 1
  x = this.#hidden
  get inherited() {
    return 2
  }
  toJSON() {
    return 'not this'
  }
}

class Tagged {
  amount = 5
  get [Symbol.toStringTag]() {
    return 'Tagged'
  }
}

class LyingMap extends Map {
  get size() {
    return 9
  }
  forEach() {}
  *[Symbol.iterator]() {}
}

const AWKWARD_KEYS = [
  '__proto__',
  'constructor',
  '',
  '"',
  '\\',
  '\u2028',
  '\ud800',
  '});throw 1;({',
  '7',
]

const CASES = {
  numbers: () => [0, -0, NaN, Infinity, 2 ** 31, -(2 ** 31), 2 ** 53, Number.MIN_VALUE],
  BigInts: () => [0n, -1n, 2n ** 63n, -(2n ** 63n), -(2n ** 63n) - 1n, 7n ** 9999n],
  'lone surrogates at every length': () => [1, 9, 300, 70_000].map((n) => '\udc00'.repeat(n)),
  'strings of every length': () => range(300, (n) => 'é'.repeat(n) + (n % 50 ? '' : '日')),
  'empty strings around long ones': () => ['', 'a'.repeat(5000), '', 'ж'.repeat(5000), ''],
  'boxed values': () => [Object(-0), Object('text'), Object(false), Object(1n)],
  'regular expressions': () => [Object.assign(/a\/[/]/dgimsuy, { lastIndex: 3 }), new RegExp('\n')],
  dates: () => [new Date(0), new Date(NaN), Object.assign(new Date(-1), { getTime: () => 5 })],
  holes: () => [without([1, 2, 3], 1), without([1, 2], 1), Array(5), [undefined]],
  'as many holes as properties': () => Object.assign(without([1, 5, 2], 1), { x: 2 }),
  'a match, with its properties': () => /(?<name>b)/d.exec('abc'),
  'long arrays of numbers': () => [
    range(999, (i) => -i),
    range(999, (i) => i),
    range(999, Math.sqrt),
  ],
  'a long array of numbers with a hole': () => without(range(999, Number), 998),
  'a long array of numbers with a property': () => Object.assign(range(999, Number), { x: 1 }),
  'a hidden index': () => [3, 300].map((n) => hide(range(n, Number), 1)),
  'as many hidden indexes as properties': () =>
    [3, 300].map((n) => Object.assign(hide(Array(n).fill(0), 1), { x: 0 })),
  'a NaN of any bits': () => {
    const doubles = new Float64Array(999)
    new Uint32Array(doubles.buffer).fill(0x7ff8_0001)
    return [...doubles]
  },
  'several batches of awkward strings': () => range(2060, (i) => `"\\\n\u2028\ud800 number ${i}`),
  'several batches of strings in records': () =>
    range(1040, (i) => ({ a: `первая ${i}`, b: `second string ${i}` })),
  'long arrays of lines, with every size of last batch': () =>
    range(6, (n) => range(508 + n, (i) => `${i}`.padEnd(i % 70, ['a', 'é', 'ж'][n % 3]))),
  'lines of which one is wide, long or no string': () =>
    ['ж', 'é'.repeat(4096), 'x'.repeat(70_000), null].map((odd) =>
      range(600, (i) => (i === 300 ? odd : `the line with number ${i}`)),
    ),
  'lines that appear twice, and lines with a hole': () => {
    const lines = range(300, (i) => `the line with number ${i}`)
    return [lines, lines, without([...lines], 7)]
  },
  'a long array of numbers and a string': () => [...range(999, Number), '1'],
  'awkward keys': () => many((i) => Object.fromEntries(AWKWARD_KEYS.map((key) => [key, { i }]))),
  'awkward keys among many': () =>
    Object.fromEntries([...AWKWARD_KEYS, ...range(5000, String)].map((key) => [key, {}])),
  'more shapes than are cached': () => range(30_000, (i) => ({ [`key ${i >> 1}`]: i, last: i })),
  'shapes that differ only within a key': () => range(2000, (i) => ({ [`${10 + (i % 20)}x`]: i })),
  'class instances': () => [many(() => new Point()), many(() => new Tagged()), new EventEmitter()],
  subclasses: () => [
    new LyingMap([[1, 2]]),
    class extends Array {}.from([1]),
    new (class extends Date {})(1),
  ],
  'objects that only inherit from built-ins': () =>
    [Map, Date, Array].map((c) => Object.create(c.prototype)),
  'built-ins without their prototypes': () =>
    [new Map([[1, 2]]), new Date(1), /a/g, [1], new Uint8Array(2)].map((o) =>
      Object.setPrototypeOf(o, null),
    ),
  'symbol keys and hidden properties': () =>
    Object.defineProperty({ [Symbol('s')]: 1, a: 1 }, 'b', { value: 2 }),
  'frozen objects': () => Object.freeze({ list: Object.freeze([1]) }),
  'a getter that deletes a later property': () => ({
    get a() {
      return delete this.b
    },
    b: 1,
    c: 2,
  }),
  'objects of another realm': () =>
    runInNewContext(`[{ a: [1] }, new (class { x = 1 })(), new Map([[1, new Set([2])]]), new Date(1),
      /a/g, Object(1), new Float32Array(2), new ArrayBuffer(3), Array(999).fill(1)]`),
  'cycles through every container': () => {
    const [object, array, map, set] = [{}, [], new Map(), new Set()]
    object.array = array
    array.push(map.set(set.add(object).add(set), map), array)
    return object
  },
  'cycles in a common shape': () =>
    many((i) => {
      const node = { i, self: null }
      if (i % 3 === 0) node.self = node
      return node
    }),
  'a syntax tree': () =>
    parse(readFileSync(require.resolve('acorn'), 'utf8'), { ecmaVersion: 'latest' }),
  'a lock file': () => require('../../package-lock.json'),
}

describe.each(WAYS)('through $name', ({ call, roundTrip, failure }) => {
  test.each(Object.keys(CASES))('%s: as structuredClone', async (name) => {
    assertSame(await roundTrip(CASES[name]()), structuredClone(CASES[name]()))
  })

  test('an object in two arguments arrives as one', async () => {
    const shared = {}
    const [a, b] = await call('echoAll', [shared, new Map([[1, shared]])])
    expect(b.get(1)).toBe(a)
  })

  test('a hole among the arguments is undefined', async () => {
    expect(await call('echoAll', without([1, 2, 3], 1))).toStrictEqual([1, undefined, 3])
  })

  test('a value is sent as it was at the call', async () => {
    const value = { list: [1], bytes: new Uint8Array(100_000) }
    const result = roundTrip(value)
    value.list.push(2)
    value.bytes[0] = 1
    assertSame(await result, { list: [1], bytes: new Uint8Array(100_000) })
  })

  test('a getter may call the pool, with the same objects and shapes', async () => {
    const rows = many((i) => ({ i, name: `row ${i}` }))
    const value = {
      rows,
      inner: {
        get copy() {
          return pool.runSync('echo', [[{ other: 1 }, { other: 2 }, rows]])[2]
        },
      },
      more: many((i) => ({ i, name: 'again' })),
      same: rows,
    }
    assertSame(await roundTrip(value), structuredClone(value))
  })

  test('a getter runs at most twice, whatever is sent with it', async () => {
    for (const other of [1, nest(1, 100), new Blob([]), new SharedArrayBuffer(1), new Error()]) {
      let reads = 0
      const value = {
        get counted() {
          return (reads++, 'read')
        },
        other,
      }
      expect((await roundTrip(value)).counted).toBe('read')
      expect(reads).toBeLessThanOrEqual(2)
    }
  })

  test("a getter's exception is the call's", async () => {
    const thrown = new RangeError('from a getter')
    const value = {
      get a() {
        throw thrown
      },
    }
    expect(await failure('echo', [['before', value]])).toBe(thrown)
    expect(await roundTrip(['after'])).toEqual(['after'])
  })

  test('setters on Object.prototype take nothing', async () => {
    const keys = ['trap', 'source', 'position']
    const value = [
      many((i) => ({ trap: i, source: i })),
      Object.fromEntries([...keys, ...range(50, (i) => `k${i}`)].map((key) => [key, 1])),
      Object.assign([], { trap: 1 }),
    ]
    let taken = 0
    const set = (value) => void (taken += typeof value === 'number')
    for (const key of keys)
      Object.defineProperty(Object.prototype, key, { set, configurable: true })
    const result = await roundTrip(value).finally(() => {
      for (const key of keys) delete Object.prototype[key]
    })
    expect(taken).toBe(0)
    assertSame(result, value)
  })
})

test.each([
  ['a wide character', 'ğ'],
  ['wide texts', [9, 300, 70_000].map((n) => 'ğ'.repeat(n))],
  ['long arrays', [range(999, Number), Object.assign(range(999, Number), { x: 1 })]],
])("sending %s leaves RegExp's last match alone", (_, value) => {
  pool.runSync('echo', [1])
  void /(mine)/.test('mine')
  pool.runSync('echo', [value])
  expect(RegExp.$1).toBe('mine')
})

test('values cross without the globals that test environments take away', () => {
  const script = `
    const { MessageChannel } = require('node:worker_threads')
    const { ReadableStream } = require('node:stream/web')
    const gone = ['structuredClone', 'MessageChannel', 'ReadableStream', 'QuotaExceededError']
    for (const name of gone) delete globalThis[name]
    const { ThreadPool } = require('wakepool')
    const pool = new ThreadPool({ module: './test/values/work.mjs', threads: 1 })
    const [buffer, { port1 }] = [new ArrayBuffer(8), new MessageChannel()]
    const stream = new ReadableStream({ cancel: () => console.log('cancelled') })
    const controller = new AbortController()
    pool.run('echo', [stream], { transfer: [stream], signal: controller.signal }).catch(() => {})
    controller.abort()
    const args = [buffer, new Blob(['abc']), port1]
    const sizes = pool.runSync((a, b) => [a.byteLength, b.size], args, { transfer: [buffer, port1] })
    console.log(...sizes, pool.runSync(() => new QuotaExceededError('full')).name)
    setTimeout(() => {}, 100)`
  const output = execFileSync(process.execPath, ['-e', script], {
    encoding: 'utf8',
    timeout: 60_000,
  })
  expect(output).toBe('8 3 QuotaExceededError\ncancelled\n')
})

test.each([
  '--disallow-code-generation-from-strings',
  '--frozen-intrinsics',
  '--disable-proto=throw',
])('values cross under %s', (flag) => {
  const script = `
      const { ThreadPool } = require('wakepool')
      const pool = new ThreadPool({ module: './test/values/work.mjs', threads: 1 })
      const rows = Array.from({ length: 200 }, (_, i) => ({ i, toString: i, ['__proto__']: i }))
      const value = [rows, new TypeError('x', { cause: 1 })]
      require('node:assert').deepStrictEqual(pool.runSync('echo', [value]), value)
      console.log('same')`
  const options = { encoding: 'utf8', timeout: 180_000 }
  expect(execFileSync(process.execPath, [flag, '--no-warnings', '-e', script], options)).toBe(
    'same\n',
  )
})
