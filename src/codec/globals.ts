// The globals of the hot paths, looked up once: in a `vm` context, such as Jest runs us in,
// each look-up is a call into Node.

export const { Array, ArrayBuffer, Date, Math } = globalThis
export const { getPrototypeOf, hasOwn, keys: keysOf, values: valuesOf } = Object
export const objectPrototype = Object.prototype

/** Tells V8 that this is a string, which spares a slow look-up of `length`. A template is slower. */
export const asString = (string: string): string => '' + string

/** Loading it takes over a millisecond, which a thread that sends only small values is spared. */
export const v8 = () => process.getBuiltinModule('node:v8')
