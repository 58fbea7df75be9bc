// No public call can stop between slices, so these tests hold the codec itself.

import { expect, test } from 'vitest'
import { decodeInSlices, encode } from '../../src/codec/index.js'
import { assertSame } from './same.js'

const range = (length, make) => Array.from({ length }, (_, i) => make(i))
const row = (i) => ({ id: i, email: `user${i}@example.com`, tags: ['a', { at: new Date(i) }] })
const tree = (depth) => (depth === 0 ? row(0) : { left: tree(depth - 1), right: tree(depth - 1) })

function start(value) {
  const { buffer, length, blobs } = encode(value)
  const copy = buffer.slice(0, length)
  const source = {
    bytes: Buffer.from(copy),
    view: new DataView(copy),
    start: 0,
    takeString: () => blobs.shift(),
    takeBytes: (target) => target.set(blobs.shift()),
  }
  return decodeInSlices(source, undefined, undefined)
}

function cyclic() {
  const root = { rows: range(2500, row), index: new Map() }
  for (const each of root.rows) root.index.set(each, Object.assign(each, { root }))
  return root
}

const LARGE = {
  rows: () => range(2500, row),
  'rows inside small objects': () => ({ data: [{ rows: range(2500, row) }], last: 'the end' }),
  'a Map': () => new Map(range(2500, (i) => [`key number ${i}`, row(i)])),
  'a Set': () => new Set(range(2500, row)),
  'an object with many keys': () => Object.fromEntries(range(2500, (i) => [`k${i}`, row(i)])),
  'a tree with no long list': () => tree(12),
  'a chain': () => range(2500, row).reduce((next, each) => ({ next, each }), null),
  'a graph with cycles': cyclic,
  numbers: () => [range(100_000, Number), range(100_000, Math.sqrt)],
  'short strings': () => range(30_000, (i) => `строка ${i}`),
  lines: () => range(30_000, (i) => `the line with number ${i}`),
  'long strings': () => range(50, (i) => `${i}`.padEnd(5000)),
  'long buffers': () => range(50, (i) => new Uint8Array(5000).fill(i)),
}

test.each(Object.keys(LARGE))('%s can be decoded in many slices', (name) => {
  const value = LARGE[name]()
  const slices = start(value)
  let steps = 1
  for (; !slices.step(() => true); steps++) encode(range(10, row))
  expect(steps).toBeGreaterThan(20)
  assertSame(slices.value, value)
})

test('a decoding that is never told to yield takes one step', () => {
  const slices = start(LARGE.rows())
  expect(slices.step(() => false)).toBe(true)
  assertSame(slices.value, LARGE.rows())
})

test.each([1, 'text', undefined, { a: [1] }])('%o takes one step', (value) => {
  const slices = start(value)
  expect([slices.step(() => true), slices.value]).toEqual([true, value])
})
