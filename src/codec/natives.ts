// Objects that live in Rust, and cross as a number.

const OWNER = 'native object of the wakepool in '

/** The key of a method that returns `[kind, id]`. It must be on a prototype. */
export const NATIVE: unique symbol = Symbol(OWNER + __dirname)

/** Whether this is `NATIVE`, of this copy of the package or of another, whose ids are not ours. */
export function isNativeKey(key: PropertyKey): key is symbol {
  return typeof key === 'symbol' && key.description?.startsWith(OWNER) === true
}

export interface Native {
  [NATIVE](): readonly [kind: number, id: number]
}

const revivers: ((id: number) => object)[] = []

/** Says how this thread makes the object for an id. Kind 0 is a pool's handle, and 1 a SharedMap. */
export function registerNative(kind: number, revive: (id: number) => object): void {
  revivers[kind] = revive
}

export function reviveNative(kind: number, id: number): object {
  return revivers[kind]!(id)
}
