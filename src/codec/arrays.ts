import { Array } from './globals.js'

const { includes } = Array.prototype

/** Beyond this length, `new Array` makes a hash table. */
export const FAST_LENGTH = 2 ** 25

/** Takes time by the array's length, so it is for those that seem full. */
export function hasHoles(array: unknown[]): boolean {
  if (!includes.call(array, undefined)) return false
  for (let i = 0; i < array.length; i++) if (!Object.hasOwn(array, i)) return true
  return false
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
