import { getPrototypeOf, hasOwn } from './globals.js'

/** In place of the value of an error's property that cannot be sent. */
export const OMITTED = Symbol('omitted')

export function define(target: object, key: string, value: unknown, enumerable: boolean): void {
  const descriptor = { __proto__: null, value, enumerable, writable: true, configurable: true }
  Object.defineProperty(target, key, descriptor)
}

/** Gives a new object or array its properties, past any setter or frozen property it inherits. */
export function assign(target: object, values: unknown[], keys: string[]): void {
  const prototype = getPrototypeOf(target) as object
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i]!
    if (key in prototype) define(target, key, values[i], true)
    else (target as Record<string, unknown>)[key] = values[i]
  }
}

/** Given more keys than this one by one, V8 would turn an object into a hash table anyway. */
export const FEW_KEYS = 16

/** As `assign`, for an object that starts with no prototype, and so as a hash table. */
export function fillTable(
  target: Record<string, unknown>,
  values: unknown[],
  keys: string[],
): void {
  for (let i = 0; i < keys.length; i++) target[keys[i]!] = values[i]
  Object.setPrototypeOf(target, Object.prototype)
}

/**
 * As `Object.values`, which would sort a hash table's keys again. A getter may delete a property
 * meanwhile, so `found` gets the keys that did have a value.
 */
export function pick(object: object, keys: string[], found?: string[]): unknown[] {
  const values: unknown[] = []
  for (const key of keys) {
    if (!hasOwn(object, key)) continue
    values.push((object as Record<string, unknown>)[key])
    found?.push(key)
  }
  return values
}
