import { getPrototypeOf, hasOwn } from './globals.js'

/** In place of a hole in an array, or of a part of an error that cannot be sent. */
export const OMITTED = Symbol('omitted')

/**
 * Given more keys than this one by one, V8 would turn an object into a hash table anyway. Treating
 * it as one from the start halves the time of an object with 1,000 keys.
 */
export const FEW_KEYS = 16

export function define(target: object, key: string, value: unknown, enumerable: boolean): void {
  const descriptor = { __proto__: null, value, enumerable, writable: true, configurable: true }
  Object.defineProperty(target, key, descriptor)
}

/** Gives a new object or array a property, past any setter or frozen property that it inherits. */
export function assign(target: object, key: string, value: unknown): void {
  if (value === OMITTED) return
  const prototype = getPrototypeOf(target) as object | null
  if (prototype !== null && key in prototype) define(target, key, value, true)
  else (target as Record<string, unknown>)[key] = value
}

export function get(object: object, key: string): unknown {
  return (object as Record<string, unknown>)[key]
}

/** The property's value, or `OMITTED` if its getter throws. */
export function tryGet(object: object, key: string): unknown {
  try {
    return get(object, key)
  } catch {
    return OMITTED
  }
}

/** The keys and their values by turns, less any that a getter deletes meanwhile. */
export function entriesOf(object: object, keys: string[], read = get): unknown[] {
  const entries: unknown[] = []
  for (const key of keys) if (hasOwn(object, key)) entries.push(key, read(object, key))
  return entries
}
