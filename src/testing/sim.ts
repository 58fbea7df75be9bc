import {
  checkBoolean,
  checkCount,
  checkMs,
  checkOptions,
  checkString,
  wrongType,
} from '../check.js'
import type { Execution } from './execution.js'
import type { Sim, Wrapped } from './types.js'

const DEFAULT_MAX_MS = 100
const MAX_MS = 2 ** 31 - 1

const IO_CHECKS = {
  maxMs: (name: string, value: unknown) =>
    checkCount(name, Math.floor(checkMs(name, value)), 0, MAX_MS),
}
const WRAP_CHECKS = { ordered: checkBoolean }

export function makeSim(execution: Execution): Sim {
  return {
    io(label, options) {
      checkString('label', label)
      const maxMs = checkOptions(options, IO_CHECKS).maxMs ?? DEFAULT_MAX_MS
      return latency(execution, label, siteOf(label), maxMs)
    },
    wrap(object, options) {
      if (typeof object !== 'object' || object === null) {
        throw wrongType("wrap's argument", 'an object', object)
      }
      return wrap(execution, object, checkOptions(options, WRAP_CHECKS).ordered ?? false)
    },
    choose: (count) => execution.pick(checkCount('count', count, 1, 2 ** 32)),
    now: () => execution.readClock(),
  }
}

/** Tells the search and the shrinker which calls come from one place. A collision does no harm. */
function siteOf(label: string): number {
  let hash = 7
  for (let i = 0; i < label.length; i++) hash = (Math.imul(hash, 31) + label.charCodeAt(i)) | 0
  return hash >>> 2
}

type Arrive = (label: string, site: number) => Promise<void>

function latency(
  execution: Execution,
  label: string,
  site: number,
  maxMs = DEFAULT_MAX_MS,
  since?: number,
): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>()
  execution.io(label, site, maxMs, resolve, since)
  return promise
}

/**
 * Latencies that end in the order that they were asked for. Each starts as the one before it ends,
 * so the two may share a turn. The wait counts as part of it, so the whole keeps within its bound.
 */
function inOrder(execution: Execution): Arrive {
  const starts: (() => void)[] = []
  let ended = 0
  return (label, site) =>
    new Promise((resolve) => {
      const since = execution.step()
      const end = () => (resolve(), starts[++ended]?.())
      const start = () => execution.io(label, site, DEFAULT_MAX_MS, end, since)
      if (starts.push(start) === ended + 1) start()
    })
}

/** Under a `v1` schedule, each starts a microtask after the one before it ends. */
function inOrderV1(execution: Execution): Arrive {
  let last: Promise<void> | undefined
  return (label, site) => {
    const since = execution.step()
    const start = () => latency(execution, label, site, DEFAULT_MAX_MS, since)
    return (last = last?.then(start) ?? start())
  }
}

function wrap<T extends object>(execution: Execution, object: T, ordered: boolean): Wrapped<T> {
  const className: unknown = Object.getPrototypeOf(object)?.constructor?.name
  const owner =
    typeof className === 'string' && className && className !== 'Object' ? `${className}.` : ''
  let calls = 0
  const arrive: Arrive = ordered
    ? (execution.v1 ? inOrderV1 : inOrder)(execution)
    : (label, site) => latency(execution, label, site)

  // Labels leave the arguments out: a random id among them would make each trace differ.
  function remote(name: string, method: Function): unknown {
    const site = siteOf(name)
    return async (...args: unknown[]) => {
      const call = `${name} #${++calls}`
      await arrive(`${call} takes effect`, site)
      try {
        return await Reflect.apply(method, object, args)
      } finally {
        await latency(execution, `${call} replies`, site + 1)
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
    const isSync = typeof key === 'symbol' || key in Object.prototype || key === 'toJSON'
    const view: unknown = isSync ? method.bind(object) : remote(owner + key, method)
    views.set(key, { method, view })
    return view
  }

  // The target is not `object`, since a proxy of a frozen object must give its very methods.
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
