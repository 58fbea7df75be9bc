// A generator's `yield*` chain is on the real stack while it runs, so an error made there shows it
// for free. An error that comes from elsewhere gets the chain added, and only when it is thrown.
// No regular expressions: the stack may be nearly full, and V8 can abort if it compiles one there.

import { types } from 'node:util'

const FRAMES_PER_CHAIN = 64
/** An error that is thrown again and again, or through a very deep tree, stops growing here. */
const MAX_CHAINS = 64

/** How many more chains an error may be given. */
const room = new WeakMap<object, number>()

/** Keeps tasks from adding to this error's stack, as for a signal's reason. */
export function keepStack(error: unknown): void {
  if (typeof error === 'object' && error !== null) room.set(error, 0)
}

/** Adds the `yield*` chain that is calling `caller` to the error's stack. */
export function addChain(error: unknown, caller: (...args: never[]) => unknown): void {
  if (!types.isNativeError(error) || error instanceof DOMException) return
  const chains = room.get(error) ?? MAX_CHAINS
  if (chains === 0) return
  room.set(error, chains - 1)
  try {
    const { stack } = error
    if (typeof stack !== 'string') return
    const chain = captureChain(caller)
    if (chain === '' || stack.includes(chain)) return
    const below = stack.split('\n').find(isExecutorFrame)
    const end = below === undefined ? -1 : stack.indexOf(`\n${below}`)
    error.stack = end < 0 ? stack + chain : stack.slice(0, end) + chain + stack.slice(end)
  } catch {
    // The error is frozen, or its stack is an accessor that throws. It still says what failed.
  }
}

/** The frame below every chain is `stepIterator` in poll.ts. */
function isExecutorFrame(line: string): boolean {
  return line.trimStart().startsWith('at stepIterator ')
}

function captureChain(caller: (...args: never[]) => unknown): string {
  const limit = Error.stackTraceLimit
  if (!(limit > 0)) return ''
  const holder = { stack: '' }
  Error.stackTraceLimit = Math.max(limit, FRAMES_PER_CHAIN)
  try {
    Error.captureStackTrace(holder, caller)
  } finally {
    Error.stackTraceLimit = limit
  }
  let chain = ''
  for (const frame of holder.stack.split('\n').slice(1)) {
    if (isExecutorFrame(frame)) break
    if (!frame.endsWith('(<anonymous>)')) chain += `\n${frame}`
  }
  return chain
}

/** Returns `error`, which takes the place of `replaced`, with that as its cause if it had none. */
export function supersede(replaced: unknown, error: unknown): unknown {
  if (
    error !== replaced &&
    types.isNativeError(error) &&
    !('cause' in error) &&
    room.get(error) !== 0
  ) {
    Reflect.defineProperty(error, 'cause', { value: replaced, writable: true, configurable: true })
  }
  return error
}
