// Objects that live in Rust, and cross as a number.

/** The key of a method that returns `[kind, id]`. It must be on a prototype. */
export const NATIVE: unique symbol = Symbol('wakepool.native')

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
