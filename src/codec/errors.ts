// An error is: a count, its class; for a DOMException, its message and name as strings; a count
// of its properties that are not enumerable; then as a dictionary, with those first.

import { WakepoolError } from '../errors.js'
import { define, OMITTED } from './properties.js'
import type { Reader } from './reader.js'
import type { Writer } from './writer.js'

type ErrorClass = new (...args: unknown[]) => Error

/** The classes that `structuredClone` picks by an error's name. */
const STANDARD = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]
const wasm = (Reflect.get(globalThis, 'WebAssembly') ?? {}) as Record<string, unknown>
const CLASSES: Record<string, unknown> = {
  ...Object.fromEntries(STANDARD.map((Class) => [Class.name, Class])),
  AggregateError,
  WakepoolError,
  DOMException,
  SuppressedError,
  CompileError: wasm.CompileError,
  LinkError: wasm.LinkError,
  RuntimeError: wasm.RuntimeError,
}
const NAMES = Object.keys(CLASSES)

const { propertyIsEnumerable } = Object.prototype

/** The property's value, or `OMITTED` if its getter throws. */
function tryGet(error: object, key: string): unknown {
  try {
    return (error as Record<string, unknown>)[key]
  } catch {
    return OMITTED
  }
}

function classIndex(errorClass: string, name: unknown): number {
  const named = errorClass === 'Error' ? NAMES.indexOf(name as string) : -1
  return named >= 0 && named < STANDARD.length ? named : Math.max(NAMES.indexOf(errorClass), 0)
}

/** Writes all of an error but its properties' values, which it returns. */
export function writeError(out: Writer, error: object, errorClass = 'Error'): unknown[] {
  const name = tryGet(error, 'name')
  const message = tryGet(error, 'message')
  const index = classIndex(errorClass, name)
  out.count(index)

  const keys = Object.getOwnPropertyNames(error).filter((k) => !propertyIsEnumerable.call(error, k))
  if (errorClass === 'DOMException') {
    out.string(typeof message === 'string' ? message : '')
    out.string(typeof name === 'string' ? name : 'Error')
  } else {
    // What a subclass's prototype gave must now be the error's own.
    if (name !== NAMES[index] && !Object.hasOwn(error, 'name')) keys.push('name')
    if (message !== '' && !Object.hasOwn(error, 'message')) keys.push('message')
  }
  if (!Object.hasOwn(error, 'stack') && 'stack' in error) keys.push('stack')
  out.count(keys.length)

  for (const key of Object.keys(error)) keys.push(key)
  out.count(keys.length)
  for (const key of keys) out.string(key)
  return keys.map((key) =>
    key === 'name' ? name : key === 'message' ? message : tryGet(error, key),
  )
}

/** Reads an error's class, and makes one with no stack and no properties yet. */
export function readBareError(input: Reader & { value(): unknown }): Error {
  const name = NAMES[input.count()]!
  const Class = CLASSES[name] as ErrorClass
  // With a limit that is no number, V8 does not look at the stack at all.
  const limit = Error.stackTraceLimit
  Reflect.set(Error, 'stackTraceLimit', undefined)
  try {
    if (name === 'DOMException') return new Class(input.value(), input.value())
    if (name === 'AggregateError') return new Class([])
    if (name === 'WakepoolError') return Reflect.construct(Error, [], Class)
    return new Class()
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit)
  }
}

/** Gives a bare error its properties, of which the first `hidden` are not enumerable. */
export function fillError(
  error: Error,
  values: unknown[],
  { keys, hidden }: { keys: string[]; hidden: number },
): void {
  for (let i = 0; i < keys.length; i++) {
    const value = values[i]
    if (value === OMITTED) continue
    if (keys[i] === 'stack' && i < hidden) error.stack = value as string
    else define(error, keys[i]!, value, i >= hidden)
  }
}
