// What the codec needs and Node has no API for. test/values/internals.test.ts fails if a new Node
// breaks one of these.

import { inspect, type InspectOptions } from 'node:util'

/** Whether a prototype's keys hold Node's method for cloning its instances. */
export const hasCloneMethod = (keys: PropertyKey[]) => hasSymbol(keys, 'messaging_clone_symbol')

/** Whether they hold its method for transferring them. */
export const hasTransferMethod = (keys: PropertyKey[]) =>
  hasSymbol(keys, 'messaging_transfer_symbol')

function hasSymbol(keys: PropertyKey[], description: string): boolean {
  return keys.some((key) => typeof key === 'symbol' && key.description === description)
}

const NO_ELEMENTS: InspectOptions & { stylize(): never } = {
  // Stops at a property's value. Showing its key would change `RegExp.$1` under the caller.
  stylize() {
    throw NO_ELEMENTS
  },
  maxArrayLength: 0,
  maxStringLength: 0,
  depth: 0,
  breakLength: Infinity,
  compact: 3,
  colors: false,
  customInspect: false,
  showHidden: false,
  getters: false,
}

/**
 * Whether a long array may have enumerable keys other than its indexes. Only `inspect` finds them
 * without listing every index first. Any text but the expected one is a yes, which costs only time.
 */
export function mayHaveProperties(array: unknown[]): boolean {
  try {
    return inspect(array, NO_ELEMENTS) !== `[ ... ${array.length} more items ]`
  } catch {
    return true
  }
}
