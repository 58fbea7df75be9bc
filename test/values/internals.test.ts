// The codec's workarounds, which lean on what Node does not promise.

import { expect, test } from 'vitest'
import { hasCloneMethod, hasTransferMethod, mayHaveProperties } from '../../src/codec/internals.js'

function inheritedKeys(object) {
  const prototype = Object.getPrototypeOf(object)
  return prototype === null ? [] : [...Reflect.ownKeys(prototype), ...inheritedKeys(prototype)]
}

test.each([
  [new Blob([]), true, false],
  [new ReadableStream(), false, true],
  [new WritableStream(), false, true],
  [new URLSearchParams(), false, false],
])("Node's symbols tell how %o crosses", (object, clones, transfers) => {
  const keys = inheritedKeys(object)
  expect([hasCloneMethod(keys), hasTransferMethod(keys)]).toEqual([clones, transfers])
})

test('inspect tells a plain long array from one with properties', () => {
  const array = Array(300).fill(1)
  expect(mayHaveProperties(array)).toBe(false)
  delete array[7]
  expect(mayHaveProperties(array)).toBe(false)
  expect(mayHaveProperties(Object.assign(array, { '': undefined }))).toBe(true)
})
