// Replaces time and chance for the length of an exploration.

import { syncBuiltinESMExports } from 'node:module'
import { replaceClocks } from './clocks.js'
import { Patcher, type Virtual } from './stand-in.js'
import { replaceTimerPromises } from './timer-promises.js'
import { replaceTimers } from './timers.js'

/** `cleanUp` puts everything back. */
export function replaceGlobals(cleanUp: DisposableStack, v1: boolean): void {
  // Sinon's mark, and so that of Jest and vitest.
  if ('isFake' in Date) {
    throw new TypeError(
      'Fake timers are already installed, and an exploration brings its own. ' +
        'Put the real ones back first, as with vi.useRealTimers().',
    )
  }
  cleanUp.defer(syncBuiltinESMExports)
  const patch = new Patcher(cleanUp)
  replaceTimers(patch)
  replaceTimerPromises(patch)
  replaceClocks(patch, v1)
  patch.method(Math, 'random', (execution) => execution.random())
  patch.method(process, 'nextTick', counted)
  patch.method(globalThis, 'queueMicrotask', counted)
  syncBuiltinESMExports()
}

/** Ticks and microtasks stay Node's own. They are only counted, to catch an endless chain. */
const counted: Virtual<unknown[]> = (execution, args, real) => {
  execution.countCall()
  return real(...args)
}
