import { Array, keysOf, valuesOf } from './globals.js'
import { mayHaveProperties } from './internals.js'
import { assign, entriesOf, OMITTED } from './properties.js'

const { forEach } = Array.prototype

/** Beyond this length, `new Array` makes a hash table. */
export const FAST_LENGTH = 2 ** 25
/** From this length on, an array's keys are not listed. That takes five times as long for numbers. */
export const LONG_ARRAY = 256
/** An array with more holes than this for each element goes as entries. */
const MAX_HOLES = 16

/** Whether the array's enumerable keys are its indexes, all of them and nothing else. */
export function isDense(array: unknown[], length: number): boolean {
  const keys = keysOf(array)
  // Indexes are listed first, so if the last key is the last index, there are no others.
  return keys.length === length && (length === 0 || keys[length - 1] === `${length - 1}`)
}

/** Spreads the values of an array's enumerable indexes over its length, unless it is sparse. */
function elementsOf(array: unknown[], length: number, values: unknown[]): unknown[] | undefined {
  if (values.length === length) return values
  if (values.length * MAX_HOLES < length) return undefined
  const elements = newArray(length)
  let next = 0
  for (let i = 0; i < length; i++) elements[i] = i in array ? values[next++] : OMITTED
  // Otherwise an index is inherited or not enumerable, or a getter has changed the array.
  return next === values.length ? elements : undefined
}

/** A long array's elements, with `OMITTED` for each hole, unless it is sparse or has properties. */
export function plainElements(array: unknown[], length: number): unknown[] | undefined {
  return mayHaveProperties(array) ? undefined : elementsOf(array, length, valuesOf(array))
}

/**
 * The entries of a `KEYED_ARRAY`. A long array that is full enough has one entry for all of its
 * elements, which comes first and has the key `null`.
 */
export function arrayEntries(array: unknown[], length: number): unknown[] {
  const keys = keysOf(array)
  let indexes = keys.length
  while (indexes > 0 && !isIndex(keys[indexes - 1]!, length)) indexes--
  if (indexes < LONG_ARRAY || indexes === keys.length) return entriesOf(array, keys)
  const values = valuesOf(array)
  if (values.length !== keys.length) return entriesOf(array, keys)
  const properties = values.splice(indexes).flatMap((value, i) => [keys[indexes + i], value])
  const elements = elementsOf(array, length, values)
  return elements === undefined ? entriesOf(array, keys) : [null, elements, ...properties]
}

function isIndex(key: string, length: number): boolean {
  const index = +key >>> 0
  return index < length && `${index}` === key
}

/** Puts one of those entries into the new array. */
export function putArrayEntry(array: unknown[], key: unknown, value: unknown): void {
  if (key !== null) return assign(array, key as string, value)
  // Setting the length, unlike `sparseArray`, makes room for every element.
  array.length = 0
  array.length = (value as unknown[]).length
  forEach.call(value, (element, i) => (array[i] = element))
}

/** An array of holes that are all about to be filled. */
export function newArray(length: number): unknown[] {
  return length > FAST_LENGTH ? hugeArray(length) : new Array(length)
}

export function hugeArray(length: number): unknown[] {
  const parts = [new Array(length % FAST_LENGTH)]
  const part = new Array(FAST_LENGTH)
  for (let i = FAST_LENGTH; i <= length; i += FAST_LENGTH) parts.push(part)
  return ([] as unknown[]).concat(...parts)
}

/** An array of holes, which takes no memory for them if there are many. */
export function sparseArray(length: number): unknown[] {
  const array: unknown[] = []
  if (length > 0) {
    array[length - 1] = undefined
    delete array[length - 1]
  }
  return array
}
