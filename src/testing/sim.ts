import {
  checkBoolean,
  checkCount,
  checkMs,
  checkOptions,
  checkString,
  wrongType,
} from '../check.js'
import type { Run } from './run.js'
import type { Sim, Wrapped } from './types.js'

const DEFAULT_MAX_MS = 100
const MAX_MS = 2 ** 31 - 1

const IO_CHECKS = {
  maxMs: (name: string, value: unknown) =>
    checkCount(name, Math.floor(checkMs(name, value)), 0, MAX_MS),
}
const WRAP_CHECKS = { ordered: checkBoolean }

export function makeSim(run: Run): Sim {
  return {
    io(label, options) {
      checkString('label', label)
      const maxMs = checkOptions(options, IO_CHECKS).maxMs ?? DEFAULT_MAX_MS
      return run.io(label, siteOf(label), maxMs, run.steps)
    },
    wrap(object, options) {
      if (typeof object !== 'object' || object === null) {
        throw wrongType("wrap's argument", 'an object', object)
      }
      return wrap(run, object, checkOptions(options, WRAP_CHECKS).ordered ?? false)
    },
    choose: (count) => run.pick(checkCount('count', count, 1, 2 ** 32)),
    now: () => run.readClock(),
  }
}

/** Tells the strategies and the shrinker which calls are of a kind. A collision does no harm. */
function siteOf(label: string): number {
  let hash = 7
  for (let i = 0; i < label.length; i++) hash = (Math.imul(hash, 31) + label.charCodeAt(i)) | 0
  return hash >>> 2
}

function wrap<T extends object>(run: Run, object: T, ordered: boolean): Wrapped<T> {
  const className: unknown = Object.getPrototypeOf(object)?.constructor?.name
  const owner =
    typeof className === 'string' && className && className !== 'Object' ? `${className}.` : ''
  let calls = 0
  let lastArrival: Promise<void> | undefined

  function arrive(label: string, site: number): Promise<void> {
    // Waiting in line is part of the latency, so the whole stays within its bound.
    const since = run.steps
    const start = () => run.io(label, site, DEFAULT_MAX_MS, since)
    return ordered ? (lastArrival = lastArrival?.then(start) ?? start()) : start()
  }

  // Labels leave the arguments out: a random id among them would make each trace differ.
  function remote(name: string, method: Function): unknown {
    const site = siteOf(name)
    return async (...args: unknown[]) => {
      const call = `${name} #${++calls}`
      await arrive(`${call} takes effect`, site)
      try {
        return await Reflect.apply(method, object, args)
      } finally {
        await run.io(`${call} replies`, site + 1, DEFAULT_MAX_MS, run.steps)
      }
    }
  }

  const views = new Map<string | symbol, { method: Function; view: unknown }>()
  function get(_: unknown, key: string | symbol): unknown {
    const method: unknown = Reflect.get(object, key)
    if (typeof method !== 'function' || key === 'constructor') return method
    const known = views.get(key)
    if (known?.method === method) return known.view
    // The language itself calls these, and needs their answer at once.
    const stays = typeof key === 'symbol' || key in Object.prototype || key === 'toJSON'
    const view: unknown = stays ? method.bind(object) : remote(owner + key, method)
    views.set(key, { method, view })
    return view
  }

  // A proxy of the object itself could not give other methods than a frozen one has.
  return new Proxy<object>(
    {},
    {
      get,
      set: (_, key, value) => Reflect.set(object, key, value),
      has: (_, key) => Reflect.has(object, key),
      deleteProperty: (_, key) => Reflect.deleteProperty(object, key),
      ownKeys: () => Reflect.ownKeys(object),
      getPrototypeOf: () => Reflect.getPrototypeOf(object),
      getOwnPropertyDescriptor(_, key) {
        const { enumerable } = Reflect.getOwnPropertyDescriptor(object, key) ?? {}
        if (enumerable === undefined) return undefined
        return { enumerable, configurable: true, get: () => get(_, key) }
      },
    },
  ) as Wrapped<T>
}
