import * as fc from 'fast-check'
import { test } from 'vitest'
import { assertSame } from './same.js'
import { nest, WAYS } from './trip.js'

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)) }),
  fc
    .tuple(
      fc.constantFrom('a', 'é', 'ж', '\ud800'),
      fc.constantFrom(8, 9, 13, 254, 255, 256, 4095, 4096),
    )
    .map(([character, length]) => character.repeat(length)),
)
// Few keys, so that shapes recur and get cached and compiled.
const key = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom('a', 'b', '0', '__proto__', 'constructor') },
  text,
)
const number = fc.oneof(fc.integer(), fc.double(), fc.maxSafeInteger())

const leaf = fc.oneof(
  text,
  number,
  fc.constantFrom(undefined, null, true, false),
  fc.bigInt(),
  fc.date(),
  fc.oneof(text, number, fc.boolean(), fc.bigInt()).map(Object),
  fc.constantFrom('', 'a/b', '\\p{L}+').map((source) => new RegExp(source, 'gu')),
  fc.oneof(fc.uint8Array(), fc.int16Array(), fc.float64Array(), fc.bigInt64Array()),
  fc.uint8Array().map((bytes) => bytes.buffer),
  fc.tuple(number, number).map(([all, last]) => [...Array(300).fill(all), last]),
)

class Instance {}

const { tree } = fc.letrec((tie) => {
  const list = fc.array(tie('tree'), { maxLength: 5 })
  const entries = fc.array(fc.tuple(key, tie('tree')), { maxLength: 4 })
  const object = entries.map(Object.fromEntries)
  return {
    tree: fc.oneof(
      { maxDepth: 4 },
      leaf,
      list,
      object,
      object.map((o) => Object.setPrototypeOf(o, Instance.prototype)),
      object.map((o) => Object.setPrototypeOf(o, null)),
      list.map((values) => new Set(values)),
      fc.array(fc.tuple(tie('tree'), tie('tree')), { maxLength: 3 }).map((pairs) => new Map(pairs)),
      fc.sparseArray(tie('tree'), { maxLength: 2000, maxNumElements: 3 }),
      fc.tuple(list, tie('tree')).map(([array, extra]) => Object.assign(array, { extra })),
    ),
  }
})

function objectsIn(root) {
  const found = new Set([root])
  for (const object of found) {
    const inside =
      object instanceof Map || object instanceof Set ? [...object.values()] : Object.values(object)
    for (const value of inside) if (typeof value === 'object' && value !== null) found.add(value)
  }
  return [...found]
}

/** Trees with links added at random, which share objects and close cycles. */
const graph = fc
  .tuple(fc.array(tree, { maxLength: 6 }), fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 5 }))
  .map(([root, links]) => {
    const objects = objectsIn(root)
    for (const link of links) {
      const [from, to] = link.map((index) => objects[index % objects.length])
      if (from instanceof Map) from.set(to, to)
      else if (from instanceof Set) from.add(to)
      else if (Array.isArray(from)) from.push(to)
      else from.b = to
    }
    return root
  })

// The codec stops recursing at 64 levels.
const levels = fc.oneof(fc.constant(0), fc.integer({ min: 58, max: 66 }))

// Making a value costs more than sending it, so each goes both ways.
test('any value arrives as structuredClone gives it', async () => {
  const property = fc.asyncProperty(graph, levels, async (inner, levels) => {
    const value = nest(inner, levels)
    const expected = structuredClone(value)
    for (const { roundTrip } of WAYS) assertSame(await roundTrip(value), expected)
  })
  await fc.assert(property, { seed: 20270104, numRuns: 500 })
})

test("leaving out an error's property disturbs nothing around it", async () => {
  const property = fc.asyncProperty(graph, graph, graph, levels, async (a, b, c, levels) => {
    const error = Object.assign(new Error('x'), { lost: new Set([b, a, c, () => {}]), kept: b })
    const expected = structuredClone([a, undefined, b, c])
    for (const { roundTrip } of WAYS) {
      const [before, { lost, kept }, after] = await roundTrip(nest([a, error, c], levels)).then(
        (value) => objectsIn([value]).find((o) => Array.isArray(o) && o[1] instanceof Error),
      )
      assertSame([before, lost, kept, after], expected)
    }
  })
  await fc.assert(property, { seed: 20270104, numRuns: 120 })
})

test('long arrays arrive whatever their holes, hidden indexes and properties', async () => {
  const element = fc.oneof(number, fc.constantFrom(NaN, -(2 ** 31), undefined, 'text'))
  const indexes = fc.array(fc.nat(), { maxLength: 2 })
  const lengths = fc.constantFrom(3, 255, 256, 300, 5000)
  const parts = fc.tuple(lengths, element, element, indexes, indexes, fc.nat(2))
  const property = fc.asyncProperty(parts, async ([length, all, last, holes, hidden, extras]) => {
    const array = [...Array(length - 1).fill(all), last]
    for (const i of hidden) Object.defineProperty(array, i % length, { enumerable: false })
    for (const i of holes) delete array[i % length]
    for (let i = 0; i < extras; i++) array[`extra${i}`] = i === 0 ? all : array
    assertSame(await WAYS[0].roundTrip(array), structuredClone(array))
  })
  await fc.assert(property, { seed: 20270105, numRuns: 300 })
})

test('strings that recur in a long message arrive as they were', async () => {
  // Those with the same ends and length compete for one place in the codec's table.
  const word = fc.constantFrom(
    'aXb',
    'aYb',
    'aЖb',
    'no',
    'Identifier',
    'Identifiar',
    'z'.repeat(32),
  )
  const words = fc.array(fc.oneof({ weight: 9, arbitrary: word }, text), { size: 'large' })
  const property = fc.asyncProperty(words, words, words, async (before, lost, after) => {
    const error = Object.assign(new Error('x'), { lost: new Map([...lost, () => {}].entries()) })
    const padding = 'ж'.repeat(3000)
    const arrived = await WAYS[0].roundTrip([padding, before, error, after, lost])
    assertSame(arrived.toSpliced(2, 1), [padding, before, after, lost])
  })
  await fc.assert(property, { seed: 20270104, numRuns: 60 })
})
