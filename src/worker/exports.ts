// Finding functions in a module, or methods on an actor's instance.

import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { clearTimeout, setTimeout } from '../clock.js'
import { WakepoolError } from '../errors.js'

const WRAP_AFTER_MS = 250
/** What Node's own type stripping fails with, before it has run any of the module. */
const NEEDS_LOADER: unknown[] = [
  'ERR_UNKNOWN_FILE_EXTENSION',
  'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX',
  'ERR_INVALID_TYPESCRIPT_SYNTAX',
  'ERR_MODULE_NOT_FOUND',
  'ERR_UNSUPPORTED_DIR_IMPORT',
  'ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING',
]

type Holder = Record<string, unknown>

/** Objects whose members can be targets, the first to have a name winning. */
export class Exports {
  readonly #holders: Holder[]
  readonly #description: string

  constructor(holders: unknown[], description: string) {
    this.#holders = holders.filter((holder): holder is Holder => Object(holder) === holder)
    this.#description = description
  }

  /** The object to call `name` on. */
  holderOf(name: string): Holder {
    const holder = this.#holders.find(
      (each) => namesIn(each).includes(name) && isTarget(each[name]),
    )
    if (holder !== undefined) return holder
    const names = new Set(this.#holders.flatMap(functionsIn))
    throw new WakepoolError(
      'ERR_WAKEPOOL_NO_EXPORT',
      `There is no function ${JSON.stringify(name)} in ${this.#description}. ` +
        `Those that exist: ${[...names].join(', ') || 'none'}.`,
    )
  }
}

export async function loadExports(url: string | undefined): Promise<Exports> {
  if (url === undefined) return new Exports([], 'this pool, which was given no module option')
  const { namespace } = await importModule(url)
  // Node sees only some names of a CommonJS module. All are on its default export, which goes
  // first where the two agree, so that `this` is right, or where it has the real `default`.
  const whole = namespace.default as Holder | undefined
  const agrees = (name: string): boolean =>
    name === 'default' || name === 'module.exports' || ownValue(whole, name) === namespace[name]
  const holders = Object.keys(namespace).every(agrees) ? [whole, namespace] : [namespace, whole]
  for (const holder of holders) {
    for (const name of Object.keys(holder === Object(holder) ? holder! : {})) {
      // The calls to such an export get its failure. It must not end the thread meanwhile.
      const value = ownValue(holder, name)
      if (value instanceof Promise) value.catch(() => {})
    }
  }
  return new Exports(holders, url)
}

/** Boxed, because a promise would take a module that exports `then` for another promise. */
interface Imported {
  namespace: Holder
}

/** `import()` itself does so, and then never settles. Importing it through another module does. */
async function importWhole(url: string): Promise<Imported> {
  const wrapper = `export * as namespace from ${JSON.stringify(url)}`
  let timer: NodeJS.Timeout | undefined
  try {
    return await new Promise((resolve, reject) => {
      import(url).then((namespace) => resolve({ namespace }), reject)
      // Only for a slow one, since a second module lengthens every thread's start.
      timer = setTimeout(() => {
        import(`data:text/javascript,${encodeURIComponent(wrapper)}`).then(resolve, () => {})
      }, WRAP_AFTER_MS)
    })
  } finally {
    clearTimeout(timer)
  }
}

async function importModule(url: string): Promise<Imported> {
  try {
    return await importWhole(url)
  } catch (error) {
    // Some TypeScript loaders reach a worker only through their hook on `require`.
    const path = fileURLToPath(url)
    const hasHook =
      extname(path).replace(/^\.[cm]ts$/, '.ts') in require.extensions && /\.[cm]?tsx?$/.test(path)
    const code = (error as { code?: unknown } | null)?.code
    const isUnknown = code === 'ERR_UNKNOWN_FILE_EXTENSION' && extname(path) in require.extensions
    if (!isUnknown && !(hasHook && NEEDS_LOADER.includes(code))) throw error
    return { namespace: { default: require(path) } }
  }
}

function isTarget(value: unknown): boolean {
  return typeof value === 'function' || value instanceof Promise
}

/** Runs no getter. */
function ownValue(holder: unknown, name: string): unknown {
  return Object.getOwnPropertyDescriptor(Object(holder), name)?.value
}

/** Own and inherited names, less those that every object or function has. */
function namesIn(holder: object | null): string[] {
  if (holder === null || holder === Object.prototype || holder === Function.prototype) return []
  if (holder instanceof Promise) return []
  const own = Object.getOwnPropertyNames(holder).filter((name) => name !== 'constructor')
  return [...own, ...namesIn(Object.getPrototypeOf(holder))]
}

function functionsIn(holder: Holder): string[] {
  return namesIn(holder).filter((name) => {
    try {
      return name !== 'module.exports' && isTarget(holder[name])
    } catch {
      return false
    }
  })
}
