// What an object's prototypes say about it. They are judged by what they hold, not by identity,
// since the object may come from any realm.

import { types } from 'node:util'
import { MessagePort } from 'node:worker_threads'
import { hasCloneMethod, hasTransferMethod } from './internals.js'
import { isNativeKey } from './natives.js'

export interface Lineage {
  /** No built-in or host class is among the prototypes, so instances are plain data. */
  ordinary: boolean
  /** Node has its own way to clone or transfer instances. */
  hosted: boolean
  transferable: boolean
  /** Instances cross as a number. This is the key of the method that gives it. */
  native: symbol | undefined
  /** The name of the nearest error class that is built in or is `WakepoolError`. */
  errorClass: string | undefined
  /** Although not `ordinary`, an instance with properties was seen to clone as plain data. */
  clonesAsData: boolean
}

const ROOT: Lineage = {
  ordinary: true,
  hosted: false,
  transferable: false,
  native: undefined,
  errorClass: undefined,
  clonesAsData: false,
}

const lineages = new WeakMap<object, Lineage>()

/** The lineage of the objects that have this prototype. */
export function lineageOf(prototype: object | null): Lineage {
  if (prototype === null) return ROOT
  return lineages.get(prototype) ?? study(prototype)
}

/** Whether this is the prototype of plain objects in some realm, or none. */
export function isPlainPrototype(prototype: object | null): boolean {
  return lineageOf(prototype) === ROOT
}

function study(prototype: object): Lineage {
  const unknown: object[] = []
  let next: object | null = prototype
  for (; next !== null && !lineages.has(next); next = Object.getPrototypeOf(next)) {
    if (types.isProxy(next)) break
    unknown.push(next)
  }
  let lineage = (next && lineages.get(next)) ?? ROOT
  for (const layer of unknown.reverse()) lineages.set(layer, (lineage = extend(lineage, layer)))
  return lineage
}

function extend(parent: Lineage, layer: object): Lineage {
  const own = (key: PropertyKey): unknown => Object.getOwnPropertyDescriptor(layer, key)?.value
  const constructor = own('constructor')
  const builtIn = isNative(constructor)
  if (builtIn && constructor.name === 'Object' && Object.getPrototypeOf(layer) === null) return ROOT

  const keys = Reflect.ownKeys(layer)
  const isPort = constructor === MessagePort
  const transferable = parent.transferable || isPort || hasTransferMethod(keys)
  const hosted = parent.hosted || transferable || hasCloneMethod(keys)
  const special = hosted || keys.some((key) => key === Symbol.toStringTag || isNative(own(key)))

  let errorClass = parent.errorClass
  const name = own('name')
  const tag = own(Symbol.toStringTag)
  if (tag === 'DOMException' || tag === 'QuotaExceededError') errorClass = tag
  else if (name === 'WakepoolError' && errorClass === 'Error') errorClass = name
  else if (builtIn && typeof name === 'string' && name.endsWith('Error')) errorClass = name

  const native = keys.find(isNativeKey) ?? parent.native
  const ordinary = parent.ordinary && !special && native === undefined
  return { ordinary, hosted, transferable, native, errorClass, clonesAsData: false }
}

function isNative(value: unknown): value is () => unknown {
  if (typeof value !== 'function') return false
  return Function.prototype.toString.call(value).endsWith('{ [native code] }')
}
