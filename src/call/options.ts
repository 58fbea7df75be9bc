import {
  checkArgs,
  checkArray,
  checkBoolean,
  checkCount,
  type Checked,
  checkFunction,
  checkLimit,
  checkMs,
  checkObject,
  checkSignal,
  wrongType,
  wrongValue,
} from '../check.js'
import { native } from '../native.js'

const { High, Low } = native.Flag

export function checkMain(name: string, value: unknown): object {
  const functions = checkObject(name, value)
  for (const [key, each] of Object.entries(functions)) {
    if (each !== undefined) checkFunction(`${name}.${key}`, each)
  }
  return functions
}

/** Gives the priority's flag. */
function checkPriority(name: string, value: unknown): number {
  if (value === 'normal') return 0
  if (value === 'high') return High
  if (value === 'low') return Low
  throw (typeof value === 'string' ? wrongValue : wrongType)(
    name,
    "'high', 'normal' or 'low'",
    value,
  )
}

/** FNV-1a. The result is negative, so that it names no thread directly. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193)
  return -1 - (hash >>> 0)
}

/** Gives the number that stands for the key. */
export function checkKey(name: string, value: unknown): number {
  if (typeof value === 'string') return hashOf(value)
  // To Rust, NaN means that there is no key.
  if (typeof value === 'number') return Number.isNaN(value) ? hashOf('NaN') : value
  throw wrongType(name, 'a string or a number', value)
}

export const broadcastChecks = { signal: checkSignal, timeout: checkMs, main: checkMain }
const commonChecks = { ...broadcastChecks, priority: checkPriority }

export const callChecks = { ...commonChecks, transfer: checkArray, key: checkKey }
export type CallSettings = Checked<typeof callChecks>

export const splitChecks = {
  ...commonChecks,
  pieces: (name: string, value: unknown) => checkCount(name, value, 1, Infinity),
}

export const mapChecks = {
  ...commonChecks,
  ordered: checkBoolean,
  settle: checkBoolean,
  args: (_: string, value: unknown) => checkArgs(value),
  key: checkFunction,
  transfer: checkFunction,
  ahead: checkLimit,
}

/** A nested call has these of its outermost call. */
export function checkNested(options: { priority?: unknown; main?: unknown; key?: unknown }): void {
  const name = (['priority', 'main', 'key'] as const).find((each) => options[each] !== undefined)
  if (name === undefined) return
  throw new TypeError(`A nested call takes no ${name}: it runs as part of its outermost call`)
}
