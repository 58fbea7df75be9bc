// Joining the caller's frames to an error's stack. Only a call that fails pays for it.

const PARTS = Symbol('wakepool.stack')

interface Parts {
  stack: string
  /** Until its frames are in `stack`. */
  caller: { stack?: unknown } | undefined
}

// Turning frames into text costs more than capturing them, and most stacks are never read.
// Errors share one accessor, since V8 keeps each, and what it closes over, until a full collection.
const JOINED: PropertyDescriptor = {
  configurable: true,
  get(this: { [PARTS]?: Parts }) {
    const parts = this[PARTS]
    if (parts?.caller !== undefined) {
      parts.stack += framesOf(parts.caller.stack)
      parts.caller = undefined
    }
    return parts?.stack
  },
  set(this: object, value: unknown) {
    Reflect.defineProperty(this, 'stack', { value, writable: true, configurable: true })
  },
}

/** Adds the frames below `boundary`, which must be running. */
export function addCallerStack(error: unknown, boundary: (...args: never[]) => unknown): void {
  const caller = {}
  Error.captureStackTrace(caller, boundary)
  join(error, caller)
}

function join(error: unknown, caller: { stack?: unknown }): void {
  if (!(error instanceof Error) && !Error.isError(error)) return
  const own = error.stack
  if (typeof own !== 'string') return
  const parts: Parts = { stack: own, caller }
  if (Reflect.defineProperty(error, PARTS, { configurable: true, value: parts })) {
    Reflect.defineProperty(error, 'stack', JOINED)
  }
}

function framesOf(stack: unknown): string {
  const start = typeof stack === 'string' ? stack.indexOf('\n') : -1
  return start < 0 ? '' : (stack as string).slice(start)
}

const resolved = Promise.resolve(undefined)

/** Resolve a promise with this to reject it. If `ours`, the stack gains whoever awaits it. */
export function rejection(error: unknown, ours: boolean): Promise<never> {
  // After a tick the outer promise is chained to this one, and V8 can follow the chain.
  // `Error` itself is the callback, so that there is no frame of ours to walk over.
  const traced: Promise<Error | undefined> = ours ? resolved.then().then(Error) : resolved
  return traced.then((caller) => {
    if (caller !== undefined) join(error, caller)
    // This rejects as `throw` would, without the microseconds that unwinding takes.
    return { then: (_: unknown, reject: (reason: unknown) => void) => reject(error) } as never
  })
}
