import { inspect } from 'node:util'

function mustBe(name: string, expected: string, value: unknown): string {
  const shown = inspect(value, { depth: 0, maxArrayLength: 5, maxStringLength: 80 })
  return `${name} must be ${expected}, not ${shown}`
}

/** The error for a value of the wrong type. */
export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(mustBe(name, expected, value))
}

/** The error for a value of the right type that is not allowed. */
export function wrongValue(name: string, expected: string, value: unknown): RangeError {
  return new RangeError(mustBe(name, expected, value))
}

/** Passes a whole number from `min` to `max`. `Infinity` passes only if it is `max`. */
export function checkCount(name: string, value: unknown, min: number, max: number): number {
  if (typeof value !== 'number') throw wrongType(name, 'a number', value)
  if (value >= min && value <= max && Math.floor(value) === value) return value
  const range = max === Infinity ? `from ${min}, or Infinity` : `from ${min} to ${max}`
  throw wrongValue(name, `a whole number ${range}`, value)
}

/** Passes a whole number from 1, or `Infinity`. */
export function checkLimit(name: string, value: unknown): number {
  return checkCount(name, value, 1, Infinity)
}

/** Passes milliseconds from 0 to `Infinity`. */
export function checkMs(name: string, value: unknown): number {
  if (typeof value !== 'number') throw wrongType(name, 'a number of milliseconds', value)
  if (value >= 0) return value
  throw wrongValue(name, '0 or more milliseconds', value)
}

export function checkBoolean(name: string, value: unknown): boolean {
  if (typeof value !== 'boolean') throw wrongType(name, 'true or false', value)
  return value
}

export function checkString(name: string, value: unknown): string {
  if (typeof value !== 'string') throw wrongType(name, 'a string', value)
  return value
}

export function checkFunction(name: string, value: unknown): (...args: unknown[]) => unknown {
  if (typeof value !== 'function') throw wrongType(name, 'a function', value)
  return value as (...args: unknown[]) => unknown
}

export function checkObject(name: string, value: unknown): object {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value
  throw wrongType(name, 'an object', value)
}

export function checkArray(name: string, value: unknown): unknown[] {
  if (!Array.isArray(value)) throw wrongType(name, 'an array', value)
  return value
}

/** Not much more fits on a stack, and a sparse array can claim billions. */
const MAX_ARGS = 65_535
const NO_ARGS: readonly unknown[] = []

/** Passes an argument list, which may be left out. */
export function checkArgs(args: unknown): readonly unknown[] {
  const list = args === undefined ? NO_ARGS : checkArray('args', args)
  if (list.length <= MAX_ARGS) return list
  throw new RangeError(`args must have at most ${MAX_ARGS} items, not ${list.length}`)
}

/** Goes by shape, since test runners bring an `AbortSignal` class of their own. */
export function checkSignal(name: string, value: unknown): AbortSignal {
  const signal = value as AbortSignal | null | undefined
  const isSignal =
    typeof signal?.aborted === 'boolean' &&
    typeof signal.addEventListener === 'function' &&
    typeof signal.removeEventListener === 'function'
  if (isSignal) return signal
  throw wrongType(name, 'an AbortSignal', value)
}

type Checks = Record<string, (name: string, value: unknown) => unknown>
export type Checked<C extends Checks> = { [Name in keyof C]?: ReturnType<C[Name]> }

// Cheaper to make than `Object.create(null)`, and as deaf to `Object.prototype`.
class Bare {}
Object.setPrototypeOf(Bare.prototype, null)

/** Passes each own, defined option through its check, and refuses those that have none. */
export function checkOptions<C extends Checks>(options: unknown, checks: C): Checked<C> {
  const checked = new Bare() as Record<string, unknown>
  if (options === undefined) return checked as Checked<C>
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw wrongType('options', 'an object', options)
  }
  for (const name of Object.keys(options)) {
    const value = (options as Record<string, unknown>)[name]
    if (!Object.hasOwn(checks, name)) {
      const known = Object.keys(checks).join(', ')
      throw new TypeError(
        `Unknown option ${name}: ${inspect(value, { depth: 0 })}. Known: ${known}`,
      )
    }
    if (value !== undefined) checked[name] = checks[name]!(name, value)
  }
  return checked as Checked<C>
}
