// What a worker function can import.

import { wrongType } from '../check.js'
import { encode, type Encoded } from '../codec/index.js'
import { WakepoolError } from '../errors.js'
import type { CallOptions } from '../pool/types.js'

/** The call that a worker function is serving. */
export interface CurrentCall {
  /** Aborts when the call is cancelled, as soon as this thread yields or reads `cancelled`. */
  readonly signal: AbortSignal
  /** Whether the call is cancelled. Up to date even in a loop that never yields. */
  readonly cancelled: boolean
  /** Runs the function `name` of the call's `main` option, on the caller's thread. */
  readonly main: <T = unknown>(name: string, args?: readonly unknown[]) => Promise<T>
  /** Like `main`, but blocks this thread for the result. */
  readonly mainSync: <T = unknown>(name: string, args?: readonly unknown[]) => T
}

/** On a pool's thread, gives the call whose code is running, if that is known. */
let findCall: (() => CurrentCall | undefined) | undefined
let moved: WeakMap<object, readonly unknown[]> | undefined

export function enterPoolThread(find: () => CurrentCall | undefined): void {
  findCall = find
}

/**
 * The call that is being served. Take it before the first `await`: later it throws.
 * Outside a pool's thread it is never cancelled, so a worker function can be tested directly.
 *
 * @example
 * const call = currentCall()
 * while (!call.cancelled) step()
 */
export function currentCall(): CurrentCall {
  if (findCall === undefined) {
    const { signal } = new AbortController()
    return { signal, cancelled: false, main: async (name) => noMain(name), mainSync: noMain }
  }
  const call = findCall()
  if (call !== undefined) return call
  throw new TypeError(
    'currentCall() works only at the start of a target: take it before the first await.',
  )
}

function noMain(name: string): never {
  const message = `There is no main function ${JSON.stringify(name)}: this code was not called through a pool.`
  throw new WakepoolError('ERR_WAKEPOOL_NO_EXPORT', message)
}

/**
 * Returns `value`. If a target then returns or yields it, what is listed moves to the caller
 * instead of being copied.
 *
 * @example
 * return move({ pixels }, [pixels.buffer])
 */
export function move<T>(value: T, transferList: NonNullable<CallOptions['transfer']>): T {
  if (!Array.isArray(transferList)) throw wrongType('transferList', 'an array', transferList)
  if (findCall !== undefined && typeof value === 'object' && value !== null) {
    moved ??= new WeakMap()
    moved.set(value, transferList)
  }
  return value
}

/** Encodes what a target returned or yielded. */
export function encodeResult(value: unknown): Encoded {
  const transfer = moved?.get(value as object)
  if (transfer !== undefined) moved!.delete(value as object)
  return encode(value, transfer)
}
