// Tells plain data from host objects, where the prototypes leave it open.

import { types } from 'node:util'
import { clone } from './clone.js'
import { objectPrototype } from './globals.js'
import { lineageOf, type Lineage } from './lineage.js'
import { cannotSend, describe } from './refusal.js'

const { toString } = Object.prototype

const { isRawJSON } = JSON as JSON & { isRawJSON(value: unknown): boolean }

/** The quick test for plain objects and class instances. It may miss some. */
export function looksPlain(object: object, prototype: object | null): boolean {
  if (prototype !== objectPrototype) {
    if (prototype === null ? isRawJSON(object) : !lineageOf(prototype).ordinary) return false
  }
  return isUntagged(object)
}

/** False for some objects that are special whatever their prototype, such as `arguments`. */
function isUntagged(object: object): boolean {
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
  isRawJSON,
]

/**
 * Whether only a port can carry this object, which is of no type that the codec writes itself.
 * If not, it is plain data. Throws if it is neither. Where in doubt, V8 is asked to clone it.
 */
export function isHostObject(object: object, lineage: Lineage): boolean {
  if (NEVER_SENT.some((is) => is(object))) throw cannotSend(nameOf(object))
  const hasKeys = Object.keys(object).length > 0
  if (hasKeys && (lineage.ordinary || lineage.clonesAsData)) return false
  try {
    const copy = clone(object)
    if (Object.getPrototypeOf(Object.getPrototypeOf(copy)) !== null) return true
  } catch (error) {
    if (lineage.transferable) throw cannotSend(nameOf(object), 'list it in `transfer`')
    // If a property is to blame, walking them names it, or finds that it can be sent after all.
    if (!hasKeys || lineage.hosted || clones(Object.values(object))) {
      throw cannotSend(nameOf(object), (error as Error | undefined)?.message)
    }
  }
  if (hasKeys && !lineage.hosted) lineage.clonesAsData = true
  return false
}

function clones(value: unknown): boolean {
  try {
    clone(value)
    return true
  } catch {
    return false
  }
}

function nameOf(object: object): string {
  if (types.isModuleNamespaceObject(object)) return 'A module namespace'
  if (types.isArgumentsObject(object)) return 'An arguments object'
  return `The object ${describe(object)}`
}
