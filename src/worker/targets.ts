import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { CONSTRUCTOR, NAMED } from '../message/boot.js'
import { Exports } from './exports.js'
import { link } from './link.js'

/** A target's reads before it gets a reader of its own. */
const COMPILE_AFTER = 64

type Holder = Record<string, unknown>

/** A function to call, or the promise of one. */
export class Target {
  readonly holder: Holder | undefined
  readonly name: string
  wasPromised = false
  /** For an inline function, and for an export whose promise has resolved. */
  #fixed: unknown
  #read: ((holder: Holder) => unknown) | undefined
  #reads = 0

  constructor(holder: Holder | undefined, name: string, fixed?: unknown) {
    this.holder = holder
    this.name = name
    this.#fixed = fixed
  }

  /** Read at each call, since an export or a field can be assigned again. */
  get value(): unknown {
    if (this.#fixed !== undefined) return this.#fixed
    if (this.#read !== undefined) return this.#read(this.holder!)
    if (++this.#reads === COMPILE_AFTER) this.#read = readerOf(this.name)
    return this.holder![this.name]
  }

  /** Waits for a `value` that is not a function yet. */
  async resolve(): Promise<Function> {
    const value = await this.value
    if (typeof value !== 'function') {
      const message = `${JSON.stringify(this.name)} is neither a function nor a promise of one.`
      throw new WakepoolError('ERR_WAKEPOOL_NO_EXPORT', message)
    }
    this.wasPromised = true
    return (this.#fixed = value)
  }

  /** Tells the author of an inline function why its variable is missing. */
  explain(error: unknown): unknown {
    if (this.holder !== undefined || !(error instanceof ReferenceError)) return error
    const { message, stack } = error
    const variable = /^(\S+) is not defined$/.exec(message)?.[1]
    if (variable === undefined) return error
    let remedy = variable === 'require' ? 'use await import()' : `pass ${variable} as an argument`
    if (variable.startsWith('__vite_ssr_import')) remedy = 'use await import() inside it'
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

/**
 * V8 reads a module's export quickly only from code that reads no other. Without this, tiny calls
 * cost their worker a quarter more once it has served two targets.
 */
function readerOf(name: string): ((holder: Holder) => unknown) | undefined {
  try {
    return new Function('holder', `return holder[${JSON.stringify(name)}]`) as () => unknown
  } catch {
    // Code generation is disallowed.
    return undefined
  }
}

/** This thread's targets, by the numbers that the pool gave them. */
export class Targets {
  /** An actor's, once it has been constructed. */
  instance: Partial<Disposable & AsyncDisposable> | undefined
  #exports: Exports
  readonly #known: (Target | undefined)[] = []

  constructor(exports: Exports) {
    this.#exports = exports
  }

  get(number: number): Target {
    return (this.#known[number] ??= this.parse(native.workerTarget(link.worker, number)))
  }

  parse(text: string): Target {
    const rest = text.slice(1)
    if (text.startsWith(NAMED)) return new Target(this.#exports.holderOf(rest), rest)
    if (text.startsWith(CONSTRUCTOR)) return this.#constructorOf(rest)
    const end = rest.indexOf('\n')
    return new Target(undefined, JSON.parse(rest.slice(0, end)), compile(rest.slice(end + 1)))
  }

  /** Once it has run, the instance's methods are the targets. */
  #constructorOf(name: string): Target {
    const holder = this.#exports.holderOf(name)
    return new Target(holder, name, async (...args: unknown[]) => {
      this.instance = Reflect.construct((await holder[name]) as ObjectConstructor, args)
      this.#exports = new Exports([this.instance], `the class ${name}`)
    })
  }
}

/** esbuild, and so tsx, wraps each named inner function in a call to this. */
const keepName = (target: object, value: string): object =>
  Object.defineProperty(target, 'name', { value, configurable: true })

/** Vite, and so vitest, rewrites `import()` as a call to this. */
const dynamicImport = (specifier: string, options?: ImportCallOptions): Promise<unknown> =>
  import(specifier, options)

function evaluate(expression: string): unknown {
  const body = `'use strict'; return (${expression}\n)`
  return new Function('__name', '__vite_ssr_dynamic_import__', body)(keepName, dynamicImport)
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
