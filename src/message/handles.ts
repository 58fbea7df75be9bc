// The way from a worker to `call/`, which it loads only once it makes calls of its own.

import { registerNative } from '../codec/index.js'
import { loadApi } from '../files.js'

/** The codec's kind for a pool or an actor. */
export const POOL_KIND = 0

/** A running call, as the calls that are nested in it see it. */
export interface Parent {
  readonly id: number
  readonly ended: boolean
  /** Boxed, if its outermost call has one. */
  readonly context: { value: unknown } | undefined
  /** Call before each nested call. */
  willNest(blocking: boolean): void
}

interface Handles {
  plain(nativeId: number): object
  nested(nativeId: number, parent: Parent): object
}

let handles: Handles | undefined

export function provideHandles(provided: Handles): void {
  handles = provided
}

export function loadHandles(): Handles {
  if (handles === undefined) loadApi()
  return handles!
}

registerNative(POOL_KIND, (id) => loadHandles().plain(id))
