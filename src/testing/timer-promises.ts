// `node:timers/promises`, on an execution's clock.
//
// How many microtasks each of these takes to settle decides the order of the choices that follow it,
// so stored schedules depend on that.

import { addAbortListener } from 'node:events'
import promises from 'node:timers/promises'
import type { Execution } from './execution.js'
import type { Patcher, Virtual } from './stand-in.js'
import { Immediate, Timeout } from './timers.js'

type Options = { signal?: AbortSignal; ref?: boolean } | undefined
type Args = [ms?: number, value?: unknown, options?: Options]

class AbortError extends Error {
  readonly code = 'ABORT_ERR'
  override readonly name = 'AbortError'

  constructor(signal: AbortSignal) {
    super('The operation was aborted', { cause: signal.reason })
  }
}

export function replaceTimerPromises(patch: Patcher): void {
  const { scheduler } = promises
  patch.method(
    promises,
    'setTimeout',
    ifValid(timeout, (args: Args) => args),
  )
  patch.method(
    promises,
    'setInterval',
    ifValid(interval, (args: Args) => args),
  )
  patch.method(
    promises,
    'setImmediate',
    ifValid(immediate, ([value, options]: [unknown, Options]) => [0, value, options]),
  )
  patch.method(
    scheduler,
    'wait',
    ifValid(timeout, ([ms, options]: [number, Options]) => [ms, undefined, options]),
  )
  patch.method(scheduler, 'yield', (execution) => immediate(execution))
}

/** Leaves bad arguments to Node's own function, which has the right errors for them. */
function ifValid<Given extends unknown[]>(
  virtual: (execution: Execution, ...args: Args) => unknown,
  toArgs: (given: Given) => Args,
): Virtual<Given> {
  return (execution, given, real) => {
    const args = toArgs(given)
    return execution.v1 || areValid(...args) ? virtual(execution, ...args) : real(...given)
  }
}

function areValid(...[ms = 0, , options = {}]: Args): boolean {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) return false
  const { signal, ref = true } = options
  const signalIsValid = signal === undefined || 'aborted' in Object(signal)
  return typeof ms === 'number' && typeof ref === 'boolean' && signalIsValid
}

function timeout(execution: Execution, ...[ms, value, options]: Args): Promise<unknown> {
  return once((callback) => new Timeout(execution, 'setTimeout', callback, ms), value, options)
}

function immediate(execution: Execution, ...[, value, options]: Args): Promise<unknown> {
  return once((callback) => new Immediate(execution, callback), value, options)
}

function once(
  start: (callback: () => void) => Disposable,
  value: unknown,
  { signal }: Options = {},
): Promise<unknown> {
  const { promise, resolve, reject } = Promise.withResolvers()
  let listener: Disposable | undefined
  const timer = start(() => {
    listener?.[Symbol.dispose]()
    resolve(value)
  })
  if (!signal) return promise
  listener = onAbort(signal, () => {
    timer[Symbol.dispose]()
    reject(new AbortError(signal))
  })
  return promise.then()
}

async function* interval(execution: Execution, ...[ms, value, options]: Args): AsyncGenerator {
  const signal = options?.signal
  let ticks = 0
  let wake: (() => void) | undefined
  const timer = new Timeout(execution, 'setInterval', () => (ticks++, wake?.()), ms)
  const listener = signal && onAbort(signal, () => (timer.close(), wake?.()))
  try {
    for (; ; ticks--) {
      if (ticks === 0 && !signal?.aborted) await new Promise<void>((resolve) => (wake = resolve))
      if (signal?.aborted) throw new AbortError(signal)
      yield value
    }
  } finally {
    timer.close()
    listener?.[Symbol.dispose]()
    await undefined
  }
}

/** Calls back at once if `signal` is already aborted. */
function onAbort(signal: AbortSignal, callback: () => void): Disposable | undefined {
  return signal.aborted ? void callback() : addAbortListener(signal, callback)
}
