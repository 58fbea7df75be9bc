// Tells plain data from host objects, where the prototypes leave it open.

import { types } from 'node:util'
import type { Lineage } from './lineage.js'
import { cannotSend, describe } from './refusal.js'

const { toString } = Object.prototype

/** False for what V8 knows to be special, whatever its prototype, such as `arguments`. */
export function looksPlain(object: object): boolean {
  return toString.call(object) === '[object Object]'
}

const NEVER_SENT = [
  types.isPromise,
  types.isWeakMap,
  types.isWeakSet,
  types.isArgumentsObject,
  types.isModuleNamespaceObject,
  types.isGeneratorObject,
  types.isExternal,
]

/**
 * Whether only a port can carry this object, which is of no type that the codec writes itself.
 * If not, it is plain data. Throws if it is neither. Where in doubt, V8 is asked to clone it.
 */
export function isHostObject(object: object, lineage: Lineage): boolean {
  if (NEVER_SENT.some((is) => is(object))) throw cannotSend(nameOf(object))
  const hasKeys = Object.keys(object).length > 0
  if (hasKeys ? lineage.ordinary || lineage.clonesAsData : lineage.ordinary && looksPlain(object)) {
    return false
  }
  let clone: object
  try {
    clone = structuredClone(object)
  } catch (error) {
    if (lineage.transferable) throw cannotSend(nameOf(object), 'list it in `transfer`')
    // If a property is to blame, walking them names it, or finds that it can be sent after all.
    if (hasKeys && !lineage.hosted && !clones(Object.values(object))) return false
    throw cannotSend(nameOf(object), error instanceof Error ? error.message : undefined)
  }
  const isData = Object.getPrototypeOf(Object.getPrototypeOf(clone)) === null
  if (isData && hasKeys && !lineage.hosted) lineage.clonesAsData = true
  return !isData
}

function clones(value: unknown): boolean {
  try {
    structuredClone(value)
    return true
  } catch {
    return false
  }
}

function nameOf(object: object): string {
  return looksPlain(object) ? describe(object) : toString.call(object)
}
