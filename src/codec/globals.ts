// The globals of the hot paths, looked up once: in a `vm` context, such as Jest runs us in,
// each look-up is a call into Node.

export const { Array, ArrayBuffer, Date, Math } = globalThis
export const { getPrototypeOf, hasOwn, keys: keysOf, values: valuesOf } = Object
export const objectPrototype = Object.prototype
