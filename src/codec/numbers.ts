// Long arrays of numbers, which go without a tag for each element and arrive unboxed.
// As ordinary arrays, they take 66% longer to encode and decode.

import { FAST_LENGTH, hugeArray } from './arrays.js'
import * as Tag from './format.js'
import { OMITTED } from './properties.js'
import type { Reader } from './reader.js'
import { isInt, type Writer } from './writer.js'

/** The elements in a run. The decoder can pause between runs. */
export const RUN = 4096

/** A hole among integers. An array that holds this number goes as doubles. */
const INT_HOLE = -(2 ** 31)
/** The upper halves of two NaNs: the one that stands for every NaN, and a hole among doubles. */
const NAN = 0x7ff8_0000
const DOUBLE_HOLE = 0x7ff8_0001

/** Writes the elements if they are all numbers or holes, and says whether it did. */
export function writeNumbers(out: Writer, elements: unknown[]): boolean {
  const length = elements.length
  let ints = true
  for (let i = 0; i < length; i++) {
    const element = elements[i]
    if (typeof element === 'number') ints &&= isInt(element) && element !== INT_HOLE
    else if (element !== OMITTED) return false
  }
  out.header((ints ? Tag.INT_ARRAY : Tag.DOUBLE_ARRAY) | Tag.STACKED, length)
  for (let start = 0; start < length; start += RUN) {
    const count = Math.min(RUN, length - start)
    out.tagged32(Tag.INT, count)
    if (ints) writeInts(out, elements, start, count)
    else writeDoubles(out, elements, start, count)
  }
  return true
}

function writeInts(out: Writer, elements: unknown[], start: number, count: number): void {
  const at = out.claim(4 * count)
  const view = out.view
  for (let i = 0; i < count; i++) {
    const element = elements[start + i]
    view.setInt32(at + 4 * i, typeof element === 'number' ? element | 0 : INT_HOLE, true)
  }
}

function writeDoubles(out: Writer, elements: unknown[], start: number, count: number): void {
  let at = out.claim(8 * count)
  const view = out.view
  for (let i = 0; i < count; i++, at += 8) {
    const element = elements[start + i]
    if (typeof element === 'number' && element === element) {
      view.setFloat64(at, element, true)
    } else {
      view.setInt32(at, 0, true)
      view.setInt32(at + 4, element === OMITTED ? DOUBLE_HOLE : NAN, true)
    }
  }
}

// V8 learns the kind of an array by where it is made and filled, so each kind has its own code.

export function newInts(length: number): unknown[] {
  return length > FAST_LENGTH ? hugeArray(length) : new Array(length)
}

export function newDoubles(length: number): unknown[] {
  return length > FAST_LENGTH ? hugeArray(length) : new Array(length)
}

export function readInts(input: Reader, array: unknown[], start: number, count: number): void {
  const at = input.skip(4 * count)
  const view = input.view
  for (let i = 0; i < count; i++) {
    const int = view.getInt32(at + 4 * i, true)
    if (int !== INT_HOLE) array[start + i] = int
  }
}

export function readDoubles(input: Reader, array: unknown[], start: number, count: number): void {
  let at = input.skip(8 * count)
  const view = input.view
  for (let i = 0; i < count; i++, at += 8) {
    const double = view.getFloat64(at, true)
    if (double === double || view.getInt32(at + 4, true) === NAN) array[start + i] = double
  }
}
