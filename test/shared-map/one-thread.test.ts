import { inspect } from 'node:util'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { SharedMap } from 'wakepool'

test('it has every member of a Map', () => {
  expect(Reflect.ownKeys(Map.prototype).filter((key) => !(key in new SharedMap()))).toEqual([])
})

test('any series of operations goes as on a Map', async () => {
  const key = fc.constantFrom(
    0,
    -0,
    '0',
    1.5,
    NaN,
    2 ** 31,
    '',
    'é',
    '\ud800',
    '\ufffd',
    'k'.repeat(5000),
  )
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }).map((v) => structuredClone(v)),
    fc.constant(undefined),
  )
  const method = fc.constantFrom('set', 'set', 'get', 'has', 'delete', 'getOrInsert', 'clear')
  const property = fc.property(
    fc.array(fc.tuple(method, key, value), { size: 'medium' }),
    (steps) => {
      const [shared, model] = [new SharedMap(), new Map()]
      for (const [name, ...args] of steps) {
        const [got, wanted] = [shared[name](...args), model[name](...args)]
        if (name === 'set') expect(got).toBe(shared)
        else expect(got).toEqual(wanted)
        expect(shared.size).toBe(model.size)
      }
      expect(new Map(shared)).toEqual(model)
      expect(new Set(shared.keys())).toEqual(new Set(model.keys()))
    },
  )
  await fc.assert(property, { seed: 20270105, numRuns: 100 })
})

test('a key is found however V8 holds it', () => {
  const map = new SharedMap([[NaN, 'NaN']])
  expect(map.get(new Float64Array(new BigInt64Array([-1n]).buffer)[0])).toBe('NaN')
  for (const key of [5, 20, 50, 300, 5000].flatMap((n) => ['a'.repeat(n), 'é'.repeat(n)])) {
    expect(map.set(key, key.length).get(`ж${key}`.slice(1))).toBe(key.length)
  }
})

test('values are copied in and out, whatever their size', () => {
  const make = () => ({
    at: new Date(0),
    bytes: Buffer.alloc(200_000, 'ab'),
    texts: ['é'.repeat(100_000), 'ж'.repeat(100_000)],
    rows: Array.from({ length: 2000 }, (_, id) => ({ id, email: `user${id}@example.com` })),
  })
  const value = make()
  const map = new SharedMap([['key', value]])
  value.rows.pop()
  map.get('key').bytes.fill(0)
  expect(map.get('key')).toEqual(make())
  expect([...map.values()]).toEqual([make()])
})

test.each([
  ['a function', () => {}],
  ['shared memory', new Int32Array(new SharedArrayBuffer(4))],
  ['a host object', new Blob([])],
  ['a SharedMap', new SharedMap()],
])('a value that holds %s is refused, and the old one stays', (_, inner) => {
  const map = new SharedMap([['key', 1]])
  const refusal = expect.objectContaining({ name: 'DataCloneError' })
  expect(() => map.set('key', { inner })).toThrow(refusal)
  expect(() => map.update('key', () => [inner])).toThrow(refusal)
  expect(map.get('key')).toBe(1)
})

test("a value's getter may use the map", () => {
  const map = new SharedMap([['other', 'text']])
  map.set('key', {
    get a() {
      return map.set('third', [3]).get('other')
    },
  })
  expect(Object.fromEntries(map)).toEqual({ other: 'text', third: [3], key: { a: 'text' } })
})

test('iteration is over the entries as they were when it was asked for', () => {
  const map = new SharedMap(Object.entries({ a: 1, b: 2 }))
  const entries = map.entries()
  const seen = []
  map.forEach(function (value, key, self) {
    self.clear()
    this.push([key, value])
  }, seen)
  expect(Object.fromEntries(seen)).toEqual({ a: 1, b: 2 })
  expect(Object.fromEntries(entries)).toEqual({ a: 1, b: 2 })
})

test('add takes any number that was set, and nothing that only holds one', () => {
  const numbers = [0, -0, 7, 2 ** 31, 0.5, -Infinity, NaN]
  const map = new SharedMap(numbers.entries())
  expect(numbers.map((_, key) => map.add(key, -0))).toEqual(numbers)
  expect(numbers.map((_, key) => map.get(key))).toEqual(numbers)
  for (const value of [new Date(1), 1n, Object(1.5), [1.5], '1234567']) {
    expect(() => map.set('k', value).add('k', 1)).toThrow(/must be a number/)
    expect(map.get('k')).toEqual(value)
  }
})

test('a snapshot holds many wide strings at any offset', () => {
  const lines = Array.from({ length: 300 }, (_, i) => `строка под номером ${i}`)
  for (const key of ['a', 'ab']) expect([...new SharedMap([[key, lines]])]).toEqual([[key, lines]])
})

test('add counts from 0, and adds only to numbers', () => {
  const map = new SharedMap(Object.entries({ text: '1', nothing: undefined }))
  expect([map.add('n', 2), map.add('n', 0.5), map.get('n')]).toEqual([2, 2.5, 2.5])
  for (const key of ['text', 'nothing']) expect(() => map.add(key, 1)).toThrow(/must be a number/)
})

test('update may write other keys, and leaves its own alone if it throws', () => {
  const map = new SharedMap()
  expect(map.update('a', (old) => [old, map.add('b', 1)])).toEqual([undefined, 1])
  expect(() => map.update('a', () => JSON.parse('{'))).toThrow(SyntaxError)
  expect(map.get('a')).toEqual([undefined, 1])
})

test.each([
  ['set', NaN, 1],
  ['delete', NaN],
  ['add', NaN, 1],
  ['update', NaN, () => 1],
  ['getOrInsert', NaN, 1],
  ['clear'],
])('update refuses a function that calls %s on its own key', (name, ...args) => {
  const map = new SharedMap()
  expect(() => map.update(NaN, () => map[name](...args))).toThrow(/own key/)
  expect(map.size).toBe(0)
  expect(map.add(NaN, 1)).toBe(1)
})

test('in getOrInsertComputed, a write that comes first wins', () => {
  const map = new SharedMap()
  expect(map.getOrInsertComputed('a', (key) => (map.set(key, 'first'), 'second'))).toBe('first')
  expect(map.getOrInsertComputed('a', () => JSON.parse('{'))).toBe('first')
})

test('bad arguments are named', () => {
  const map = new SharedMap()
  for (const name of ['get', 'has', 'set', 'delete', 'getOrInsert']) {
    expect(() => map[name](1n)).toThrow(/key must be a string or a number, not 1n/)
  }
  expect(() => map.update('a', 1)).toThrow(/fn must be a function/)
  expect(() => map.add('a', '1')).toThrow(/n must be a number/)
  expect(() => new SharedMap({})).toThrow(/entries must be an iterable/)
  expect(() => new SharedMap(['ab'])).toThrow(/entry must be a \[key, value\] pair/)
})

test('it is shown with its size', () => {
  expect(inspect(new SharedMap([[1, 2]]))).toBe('SharedMap(1)')
})
