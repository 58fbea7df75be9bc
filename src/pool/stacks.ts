// Joining the caller's frames to an error's stack. Only a call that fails pays for it.

import { types } from 'node:util'

/** Adds the frames below `boundary`, which must be running. */
export function addCallerStack(error: unknown, boundary: (...args: never[]) => unknown): void {
  if (!types.isNativeError(error) && !(error instanceof Error)) return
  const own = error.stack
  if (typeof own !== 'string') return
  const caller: { stack?: unknown } = {}
  Error.captureStackTrace(caller, boundary)
  // Turning frames into text costs more than capturing them, and most stacks are never read.
  let stack: unknown
  Reflect.defineProperty(error, 'stack', {
    configurable: true,
    get: () => (stack ??= own + framesOf(caller.stack)),
    set(value) {
      stack = value
    },
  })
}

function framesOf(stack: unknown): string {
  const start = typeof stack === 'string' ? stack.indexOf('\n') : -1
  return start < 0 ? '' : (stack as string).slice(start)
}

/** Resolve a promise with this to reject it. If `ours`, the stack gains whoever awaits it. */
export async function rejection(error: unknown, ours: boolean): Promise<never> {
  if (ours) {
    // After two ticks the outer promise is chained to this one, and V8 can follow the chain.
    await undefined
    await undefined
    addCallerStack(error, rejection)
  }
  // This rejects as `throw` would, without the microseconds that unwinding takes.
  return { then: (_: unknown, reject: (reason: unknown) => void) => reject(error) } as never
}
