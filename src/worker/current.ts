// What a worker function can import.

import type { PoolHandle } from '../call/handle.js'
import type { TransferList, Untyped } from '../call/types.js'
import { wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import type { runAsync } from '../task/index.js'

/** The call that a worker function is serving. */
export interface CurrentCall<Exports = Untyped> {
  /** Aborts when the call is cancelled, as soon as this thread yields or reads `cancelled`. */
  readonly signal: AbortSignal
  /** Whether the call is cancelled. Up to date even in a loop that never yields. */
  readonly cancelled: boolean
  /** Runs the function `name` of the call's `main` option, or else of the pool's. */
  readonly main: <T = unknown>(name: string, args?: readonly unknown[]) => Promise<T>
  /** Like `main`, but blocks this thread for the result. */
  readonly mainSync: <T = unknown>(name: string, args?: readonly unknown[]) => T
  /** What the pool's `context` option gave for this call. */
  readonly context: unknown
  /** The target's name. */
  readonly target: string
  /** Makes calls that are nested in this one. An actor, a set-up and a teardown have none. */
  readonly pool: PoolHandle<Exports, true>
}

/** What runs the tasks of one copy of this package. */
export interface Executor {
  isTask(value: unknown): boolean
  runAsync: typeof runAsync
}

/** A pool's thread, as every copy of this package on it sees it. The module may bring its own. */
export interface Host {
  /** The call whose code is running, if that is known. */
  findCall(): CurrentCall | undefined
  readonly moved: WeakMap<object, readonly unknown[]>
  hasMoved: boolean
  /** Those of other copies. */
  readonly executors: Executor[]
  isExitingInOrder: boolean
}

const HOST = Symbol.for('wakepool.host')

let host = Reflect.get(globalThis, HOST) as Host | undefined
let isHostCopy = false
/** Set by `withCall`. */
let standIn: CurrentCall | undefined

export function becomeHost(provided: Host): void {
  host = provided
  isHostCopy = true
  Object.defineProperty(globalThis, HOST, { value: host, configurable: true })
}

export function shareExecutor(executor: Executor): void {
  if (!isHostCopy) host?.executors.push(executor)
}

/** Whether this is a pool's thread that has been told to exit, and now does. */
export function isExitingInOrder(): boolean {
  return host?.isExitingInOrder === true
}

/**
 * The call that is being served. Take it before the first `await`: later it throws.
 * Outside a pool's thread it is never cancelled, so a worker function can be tested directly.
 *
 * @example
 * const call = currentCall()
 * while (!call.cancelled) step()
 */
export function currentCall<Exports = Untyped>(): CurrentCall<Exports> {
  const call = standIn ?? (host === undefined ? callWithoutPool() : host.findCall())
  if (call !== undefined) return call as unknown as CurrentCall<Exports>
  throw new TypeError(
    'currentCall() works only at the start of a target: take it before the first await.',
  )
}

/** A call that nothing cancels, and that has no `main` function. */
export function callWithoutPool(): CurrentCall {
  const { signal } = new AbortController()
  const main = async (name: string): Promise<never> => noMain(name)
  return {
    signal,
    cancelled: false,
    main,
    mainSync: noMain,
    context: undefined,
    target: '',
    pool: undefined as never,
  }
}

/** Runs `code` with `call` as the current call. */
export function standingIn<T>(call: CurrentCall, code: () => T): T {
  const outer = standIn
  standIn = call
  try {
    return code()
  } finally {
    standIn = outer
  }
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
export function move<T>(value: T, transferList: TransferList): T {
  if (!Array.isArray(transferList)) throw wrongType('transferList', 'an array', transferList)
  if (host !== undefined && typeof value === 'object' && value !== null) {
    host.moved.set(value, transferList)
    host.hasMoved = true
  }
  return value
}
