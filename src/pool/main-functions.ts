import { AsyncResource } from 'node:async_hooks'
import { WakepoolError } from '../errors.js'

/** A call's `main` option, bound to the async context in which the call was made. */
export class MainFunctions extends AsyncResource {
  readonly #functions: object

  constructor(functions: object) {
    super('wakepool')
    this.#functions = functions
  }

  static invoke(main: MainFunctions | undefined, name: string, args: unknown[]): unknown {
    const functions = (main ? main.#functions : {}) as Record<string, unknown>
    const found = Object.hasOwn(functions, name) ? functions[name] : undefined
    if (main && typeof found === 'function') {
      return main.runInAsyncScope(() => Reflect.apply(found, functions, args))
    }
    throw new WakepoolError(
      'ERR_WAKEPOOL_NO_EXPORT',
      `The call's main option has no function ${JSON.stringify(name)}. ` +
        `It has: ${Object.keys(functions).join(', ') || 'none'}.`,
    )
  }
}
