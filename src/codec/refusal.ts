import { inspect } from 'node:util'

/** The most levels that a value may nest. */
export const MAX_DEPTH = 100_000
/** The most bytes that a message may copy. */
export const MAX_BYTES = 2 ** 31

/** The same kind of error as `structuredClone` throws. */
export function dataCloneError(message: string): Error {
  return new DOMException(message, 'DataCloneError')
}

export function cannotSend(what: string, advice?: string): Error {
  const message = `${what} cannot be sent to another thread`
  return dataCloneError(advice === undefined ? message : `${message}: ${advice}`)
}

const limitErrors = new WeakSet<object>()

function overLimit(what: string, advice: string): Error {
  const error = cannotSend(what, advice)
  limitErrors.add(error)
  return error
}

/** Whether the failure is that of a whole value, and not of the part that was being written. */
export function isOverLimit(failure: unknown): boolean {
  return limitErrors.has(failure as object)
}

export function tooDeep(): Error {
  return overLimit('A value nested too deeply', `the limit is ${MAX_DEPTH} levels`)
}

export function tooLarge(): Error {
  const advice = 'the limit is 2 GiB copied. Split it, transfer its buffers or use shared memory'
  return overLimit('A message this large', advice)
}

/** A short description of any value, for a message. Never throws. */
export function describe(value: unknown): string {
  try {
    const limits = { depth: 0, maxArrayLength: 5, maxStringLength: 80, breakLength: Infinity }
    return inspect(value, { ...limits, customInspect: false, showProxy: true }).slice(0, 200)
  } catch {
    return `a value of type ${typeof value}`
  }
}
