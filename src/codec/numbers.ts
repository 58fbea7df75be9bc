// Long arrays of numbers, which go without a tag for each element.

import { inspect, type InspectOptions } from 'node:util'
import { FAST_LENGTH, hugeArray } from './arrays.js'
import * as Tag from './format.js'
import type { Reader } from './reader.js'
import { isInt, type Writer } from './writer.js'

/** From this length on, `hasProperties` is quicker than listing the array's values. */
export const LONG_ARRAY = 256

const NO_ELEMENTS: InspectOptions = {
  maxArrayLength: 0,
  depth: 0,
  breakLength: Infinity,
  compact: 3,
  colors: false,
  customInspect: false,
  showHidden: false,
  getters: false,
}

/**
 * `inspect` is the only way to an array's other keys that does not list every index first.
 * Any text but the expected one counts as a yes, which costs only time.
 */
function hasProperties(array: unknown[]): boolean {
  return inspect(array, NO_ELEMENTS) !== `[ ... ${array.length} more items ]`
}

const { findIndex } = Array.prototype
const isNotInt = (value: unknown): boolean => typeof value !== 'number' || !isInt(value)
const isNotNumber = (value: unknown): boolean => typeof value !== 'number'

/** Writes the array if it holds numbers and nothing else, and says whether it did. */
export function writeNumbers(out: Writer, array: unknown[]): boolean {
  const length = array.length
  const ints = findIndex.call(array, isNotInt) < 0
  if ((!ints && findIndex.call(array, isNotNumber) >= 0) || hasProperties(array)) return false
  out.header(ints ? Tag.INT_ARRAY : Tag.DOUBLE_ARRAY, length)
  const Type = ints ? Int32Array : Float64Array
  out.claim(-out.position & 7)
  const at = out.claim(length * Type.BYTES_PER_ELEMENT)
  new Type(out.buffer, at, length).set(array as number[])
  return true
}

// Each function makes its own array, so that V8 keeps each kind unboxed.

export function readInts(input: Reader): unknown[] {
  const length = input.count()
  const at = input.skip((-input.position & 7) + 4 * length)
  const ints = new Int32Array(input.bytes.buffer, at + (-at & 7), length)
  const array = length > FAST_LENGTH ? hugeArray(length) : new Array(length)
  for (let i = 0; i < length; i++) array[i] = ints[i]!
  return array
}

export function readDoubles(input: Reader): unknown[] {
  const length = input.count()
  const at = input.skip((-input.position & 7) + 8 * length)
  const doubles = new Float64Array(input.bytes.buffer, at + (-at & 7), length)
  const array = length > FAST_LENGTH ? hugeArray(length) : new Array(length)
  for (let i = 0; i < length; i++) array[i] = doubles[i]!
  return array
}
