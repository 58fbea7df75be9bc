// Replaces time and chance for the length of an exploration. Each stand-in goes to the real thing
// unless a run's own code calls it, so a module that captures one keeps working afterwards.

import { syncBuiltinESMExports } from 'node:module'
import promises from 'node:timers/promises'
import { promisify } from 'node:util'
import type * as FakeTimers from '@sinonjs/fake-timers'
import { current } from './current.js'
import type { Run } from './run.js'
import { Immediate, Timeout } from './timers.js'

// Stored schedules depend on where the clocks start. Some code takes an uptime of 0 for "not set".
const EPOCH = Date.UTC(2025, 0, 1)
const UPTIME = 1000

type Callable = (...args: never[]) => unknown
type Undo = (() => void)[]

/** Returns a function that puts everything back. */
export function installGlobals(): () => void {
  const undo: Undo = [syncBuiltinESMExports]
  const restore = () => undo.reverse().forEach((step) => step())
  try {
    installTimers(undo)
    installClocks(undo)
    syncBuiltinESMExports()
  } catch (error) {
    restore()
    throw error
  }
  return restore
}

function loadFakeTimers(): typeof FakeTimers {
  if ('isFake' in Date) {
    throw new TypeError(
      'Fake timers are already installed, and an exploration brings its own. ' +
        'Put the real ones back first, as with vi.useRealTimers().',
    )
  }
  try {
    return require('@sinonjs/fake-timers')
  } catch (cause) {
    throw new Error(
      'wakepool/testing needs the package @sinonjs/fake-timers, which did not load. ' +
        'Install it: npm install --save-dev @sinonjs/fake-timers',
      { cause },
    )
  }
}

/** A function that is `virtual` for a run's code, and `real` for all other. */
function either<Args extends unknown[]>(
  real: Callable,
  virtual: (run: Run, ...args: Args) => unknown,
): (...args: Args) => unknown {
  return function (this: unknown, ...args) {
    return current === undefined ? Reflect.apply(real, this, args) : virtual(current, ...args)
  }
}

function replace(undo: Undo, object: object, name: string, value: unknown): void {
  const own = Object.getOwnPropertyDescriptor(object, name)
  const enumerable = own?.enumerable ?? false
  Object.defineProperty(object, name, { value, enumerable, writable: true, configurable: true })
  undo.push(() =>
    own ? Object.defineProperty(object, name, own) : Reflect.deleteProperty(object, name),
  )
}

function installTimers(undo: Undo): void {
  const library = loadFakeTimers()
  const { now } = Date
  const realPromises = { ...promises }
  const timers = timerFunctions()
  const toFake = [...Object.keys(timers), 'Date', 'Temporal'].filter(
    (name) => name in library.timers,
  )
  const clock = library.install({ toFake: toFake as FakeTimers.FakeMethod[] })
  undo.push(() => clock.uninstall())

  // All that the library has installed goes through these members of its clock.
  Object.defineProperty(clock, 'now', {
    get: () => (current ? EPOCH + current.readClock() : now()),
  })
  for (const [name, timer] of Object.entries(timers)) {
    Reflect.set(clock, name, Object.assign(timer, Reflect.get(clock, name)))
  }
  mendPromises(undo, realPromises)
}

function timerFunctions(): Record<string, Callable> {
  const { clearTimeout, clearImmediate } = globalThis
  const timeout = (name: 'setTimeout' | 'setInterval') =>
    either(globalThis[name], (run, callback: unknown, ms: unknown, ...args: unknown[]) => {
      return new Timeout(run, name, callback, ms, args)
    })
  const clear = () => (timer: number) => void (Timeout.find(timer)?.close() ?? clearTimeout(timer))
  return {
    setTimeout: timeout('setTimeout'),
    setInterval: timeout('setInterval'),
    setImmediate: either(setImmediate, (run, callback: unknown, ...args: unknown[]) => {
      return new Immediate(run, callback, args)
    }),
    clearTimeout: clear(),
    clearInterval: clear(),
    clearImmediate: (timer: NodeJS.Immediate) =>
      timer instanceof Immediate ? void timer.close() : clearImmediate(timer),
  }
}

type Options = { signal?: AbortSignal } | undefined

/** The library's `node:timers/promises` rejects with a signal's reason, and lacks `scheduler`. */
function mendPromises(undo: Undo, real: typeof promises): void {
  const fake = { ...promises }
  const abortable = (promise: Promise<unknown>, options: Options) =>
    options?.signal ? promise.catch(throwAbortError) : promise
  const setTimeout = either(real.setTimeout, (_, ms?: number, value?: unknown, options?: Options) =>
    abortable(fake.setTimeout(ms, value, options), options),
  )
  const setImmediate = either(real.setImmediate, (_, value?: unknown, options?: Options) =>
    abortable(fake.setImmediate(value, options), options),
  )
  const setInterval = either(real.setInterval, async function* (_, ...args: []) {
    try {
      yield* fake.setInterval(...args)
    } catch (reason) {
      throwAbortError(reason)
    }
  })
  // Uninstalling the clock puts these back.
  Object.assign(promises, { setTimeout, setImmediate, setInterval })
  Reflect.set(globalThis.setTimeout, promisify.custom, setTimeout)
  Reflect.set(globalThis.setImmediate, promisify.custom, setImmediate)

  const { scheduler } = real
  const wait = (_: Run, ms: number, options: Options) => setTimeout(ms, undefined, options)
  replace(undo, scheduler, 'wait', either(scheduler.wait, wait))
  replace(
    undo,
    scheduler,
    'yield',
    either(scheduler.yield, () => setImmediate()),
  )
}

function throwAbortError(cause: unknown): never {
  const error = new Error('The operation was aborted', { cause })
  throw Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' })
}

function installClocks(undo: Undo): void {
  const patch = <Args extends unknown[]>(
    object: object,
    name: string,
    virtual: (run: Run, ...args: Args) => unknown,
  ) => replace(undo, object, name, either(Reflect.get(object, name), virtual))

  patch(Math, 'random', (run) => run.random())
  patch(performance, 'now', (run) => UPTIME + run.readClock())

  const nanos = (run: Run) => BigInt(UPTIME + run.readClock()) * 1_000_000n
  const bigint = either(process.hrtime.bigint, nanos)
  patch(process, 'hrtime', (run, [seconds, rest]: [number, number] = [0, 0]) => {
    const since = nanos(run) - BigInt(seconds * 1e9) - BigInt(rest)
    return [Number(since / 1_000_000_000n), Number(since % 1_000_000_000n)]
  })
  Object.assign(process.hrtime, { bigint })

  const { timeout } = AbortSignal
  patch(AbortSignal, 'timeout', (run, ms: number) => {
    // Node's own has the right error for a bad delay.
    if (ms !== ms >>> 0) return timeout.call(AbortSignal, ms)
    const controller = new AbortController()
    const abort = () =>
      controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'))
    new Timeout(run, 'AbortSignal.timeout', abort, ms, [])
    return controller.signal
  })

  // These two stay Node's own. They are only counted, so that an endless chain is caught.
  for (const [object, name] of [
    [process, 'nextTick'],
    [globalThis, 'queueMicrotask'],
  ] as const) {
    const real: Callable = Reflect.get(object, name)
    patch(object, name, (run, ...args: never[]) => (run.spend(1), real(...args)))
  }
}
