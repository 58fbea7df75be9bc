import type { MainFunctions } from '../call/types.js'
import { checkFunction, checkObject, checkOptions, checkSignal } from '../check.js'
import { checkMain } from '../call/options.js'
import { WakepoolError } from '../errors.js'
import { callWithoutPool, type CurrentCall, standingIn } from '../worker/current.js'

/** What `currentCall()` is made of inside `withCall`. */
export interface WithCallOptions {
  /** Cancels the call. */
  signal?: AbortSignal | undefined
  /** What `main` and `mainSync` run. */
  main?: MainFunctions | undefined
  /** Becomes `context`. */
  context?: unknown
  /** Becomes `pool`: a real pool, or any stand-in. */
  pool?: object | undefined
}

const checks = {
  signal: checkSignal,
  main: checkMain,
  context: (_: string, value: unknown) => value,
  pool: checkObject,
}

/**
 * Runs `fn` on this thread as if it were a target, and returns what it returns.
 *
 * @example
 * withCall({ signal: AbortSignal.abort() }, () => search(haystack))
 */
export function withCall<T>(options: WithCallOptions, fn: () => T): T {
  const {
    signal = callWithoutPool().signal,
    main = {},
    context,
    pool,
  } = checkOptions(options, checks)
  checkFunction('fn', fn)
  function mainSync<Result>(name: string, args: readonly unknown[] = []): Result {
    if (signal.aborted) throw signal.reason
    const found: unknown = Object.hasOwn(main, name) ? Reflect.get(main, name) : undefined
    if (typeof found === 'function') return Reflect.apply(found, main, args)
    throw new WakepoolError(
      'ERR_WAKEPOOL_NO_EXPORT',
      `The main option has no function ${JSON.stringify(name)}. It has: ${Object.keys(main).join(', ') || 'none'}.`,
    )
  }
  const call: CurrentCall = {
    signal,
    get cancelled() {
      return signal.aborted
    },
    main: async (name, args) => mainSync(name, args),
    mainSync,
    context,
    target: fn.name,
    pool: pool as CurrentCall['pool'],
  }
  return standingIn(call, fn)
}
