import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { NAMED } from '../wire/boot.js'
import { MAX_DETAIL } from '../wire/kind.js'
import type { Exports } from './exports.js'

/** A function to call, or the promise of one. */
export class Target {
  readonly holder: Record<string, unknown> | undefined
  readonly #name: string
  /** For an inline function, and for an export whose promise has resolved. */
  #fixed: unknown

  constructor(holder: Record<string, unknown> | undefined, name: string, fixed?: unknown) {
    this.holder = holder
    this.#name = name
    this.#fixed = fixed
  }

  /** Read at each call, since an export or a field can be assigned again. */
  get value(): unknown {
    return this.#fixed ?? this.holder![this.#name]
  }

  /** Waits for a `value` that is not a function yet. */
  async resolve(): Promise<Function> {
    const value = await this.value
    if (typeof value !== 'function') {
      const message = `${JSON.stringify(this.#name)} is neither a function nor a promise of one.`
      throw new WakepoolError('ERR_WAKEPOOL_NO_EXPORT', message)
    }
    return (this.#fixed = value)
  }

  /** Tells the author of an inline function why its variable is missing. */
  explain(error: unknown): unknown {
    if (this.holder !== undefined || !(error instanceof ReferenceError)) return error
    const { message, stack } = error
    const variable = /^(\S+) is not defined$/.exec(message)?.[1]
    if (variable === undefined) return error
    const remedy = variable === 'require' ? 'use await import()' : `pass ${variable} as an argument`
    const explained =
      `${message}. An inline function is sent as source text, and cannot see variables around it: ` +
      `${remedy}, or export the function from the pool's \`module\`.`
    Reflect.set(error, 'message', explained)
    Reflect.set(
      error,
      'stack',
      stack?.replace(message, () => explained),
    )
    return error
  }
}

/** This thread's targets, by the numbers that the owner gave them. */
export class Targets {
  readonly #seat: number
  readonly #exports: Exports
  readonly #known: (Target | undefined)[] = []

  constructor(seat: number, exports: Exports) {
    this.#seat = seat
    this.#exports = exports
  }

  /** Takes the text of a target that has no number off `args`. */
  get(number: number, args: unknown[]): Target {
    if (number === MAX_DETAIL) return this.#parse(args.shift() as string)
    return (this.#known[number] ??= this.#parse(native.seatTarget(this.#seat, number)))
  }

  #parse(text: string): Target {
    const rest = text.slice(1)
    if (text.startsWith(NAMED)) return new Target(this.#exports.holderOf(rest), rest)
    return new Target(undefined, '', compile(rest))
  }
}

/** esbuild, and so tsx, wraps each named inner function in a call to this. */
const keepName = (target: object, value: string): object =>
  Object.defineProperty(target, 'name', { value, configurable: true })

function evaluate(expression: string): unknown {
  return new Function('__name', `'use strict'; return (${expression}\n)`)(keepName)
}

function compile(source: string): unknown {
  try {
    return evaluate(source)
  } catch (error) {
    // A method's source, such as `add(a, b) {}`, is not an expression.
    if (!(error instanceof SyntaxError)) throw error
    const holder = evaluate(`{${source}\n}`) as object
    return Reflect.get(holder, Reflect.ownKeys(holder)[0]!)
  }
}
