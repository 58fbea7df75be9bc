// Joining the caller's frames to an error's stack. Only a call that fails pays for it.

import { types } from 'node:util'

/** Adds the frames below `boundary`, which must be running. */
export function addCallerStack(error: unknown, boundary: (...args: never[]) => unknown): void {
  if (!types.isNativeError(error) && !(error instanceof Error)) return
  const caller: { stack?: unknown } = {}
  Error.captureStackTrace(caller, boundary)
  const [own, { stack }] = [error.stack, caller]
  if (typeof own !== 'string' || typeof stack !== 'string') return
  const firstFrame = stack.indexOf('\n')
  if (firstFrame >= 0) Reflect.set(error, 'stack', own + stack.slice(firstFrame))
}

/** Resolve a promise with this to reject it. If `ours`, the stack gains whoever awaits it. */
export async function rejection(error: unknown, ours: boolean): Promise<never> {
  if (ours) {
    // After two ticks the outer promise is chained to this one, and V8 can follow the chain.
    await undefined
    await undefined
    addCallerStack(error, rejection)
  }
  throw error
}
