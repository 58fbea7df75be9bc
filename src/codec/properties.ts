/** In place of the value of an error's property that cannot be sent. */
export const OMITTED = Symbol('omitted')

export function define(target: object, key: string, value: unknown, enumerable: boolean): void {
  const descriptor = { __proto__: null, value, enumerable, writable: true, configurable: true }
  Object.defineProperty(target, key, descriptor)
}

/** Gives a new object or array its properties, past any setter or frozen property it inherits. */
export function assign(target: object, values: unknown[], keys: string[]): void {
  const prototype = Object.getPrototypeOf(target) as object
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i]!
    if (key in prototype) define(target, key, values[i], true)
    else (target as Record<string, unknown>)[key] = values[i]
  }
}
