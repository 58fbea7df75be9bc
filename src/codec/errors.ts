// An error is: a count, its class; for a DOMException, its message, name, quota and requested as
// values; a count of its properties that are not enumerable; then entries, with those first.

import { WakepoolError } from '../errors.js'
import { define, OMITTED, tryGet } from './properties.js'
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
  QuotaExceededError: Reflect.get(globalThis, 'QuotaExceededError'),
  SuppressedError,
  CompileError: wasm.CompileError,
  LinkError: wasm.LinkError,
  RuntimeError: wasm.RuntimeError,
  SuspendError: wasm.SuspendError,
}
const NAMES = Object.keys(CLASSES)

const { propertyIsEnumerable } = Object.prototype

/** What a `QuotaExceededError` holds. Each goes as NaN where there is none. */
const AMOUNTS = ['quota', 'requested']

const isDomClass = (name: string) => name === 'DOMException' || name === 'QuotaExceededError'

function classIndex(errorClass: string, name: unknown): number {
  const named = errorClass === 'Error' ? NAMES.indexOf(name as string) : -1
  return named >= 0 && named < STANDARD.length ? named : Math.max(NAMES.indexOf(errorClass), 0)
}

/** Writes all of an error but its entries, which it returns. */
export function writeError(out: Writer, error: object, errorClass = 'Error'): unknown[] {
  const name = tryGet(error, 'name')
  const message = tryGet(error, 'message')
  const index = classIndex(errorClass, name)
  out.count(index)

  const keys = Object.getOwnPropertyNames(error).filter((k) => !propertyIsEnumerable.call(error, k))
  if (isDomClass(errorClass)) {
    out.string(typeof message === 'string' ? message : '')
    out.string(typeof name === 'string' ? name : 'Error')
    for (const key of AMOUNTS) {
      const amount = tryGet(error, key)
      out.number(typeof amount === 'number' ? amount : NaN)
    }
  } else {
    // What a subclass's prototype gave must now be the error's own.
    if (name !== NAMES[index] && !Object.hasOwn(error, 'name')) keys.push('name')
    if (message !== '' && !Object.hasOwn(error, 'message')) keys.push('message')
  }
  if (!Object.hasOwn(error, 'stack') && 'stack' in error) keys.push('stack')
  out.count(keys.length)

  for (const key of Object.keys(error)) keys.push(key)
  return keys.flatMap((key) => [
    key,
    key === 'name' ? name : key === 'message' ? message : tryGet(error, key),
  ])
}

/** Reads an error's class, and makes one with no stack and no properties yet. */
export function readBareError(input: Reader & { value(): unknown }): Error {
  const name = NAMES[input.count()]!
  const Class = (CLASSES[name] ?? Error) as ErrorClass
  // With a limit that is no number, V8 does not look at the stack at all.
  const limit = Error.stackTraceLimit
  Reflect.set(Error, 'stackTraceLimit', undefined)
  try {
    if (isDomClass(name)) return readDomException(input, Class)
    if (name === 'AggregateError') return new Class([])
    if (name === 'WakepoolError') return Reflect.construct(Error, [], Class)
    return new Class()
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit)
  }
}

function readDomException(input: Reader & { value(): unknown }, Class: ErrorClass): Error {
  const [message, name] = [input.value() as string, input.value() as string]
  const amounts = AMOUNTS.map((key) => [key, input.value()]).filter(([, n]) => !Number.isNaN(n))
  try {
    if (Class === CLASSES.QuotaExceededError) return new Class(message, Object.fromEntries(amounts))
  } catch {
    // A subclass gave amounts that the constructor refuses.
  }
  return new DOMException(message, name)
}

/** Gives a bare error one of its properties. */
export function putErrorEntry(
  error: Error,
  key: string,
  value: unknown,
  enumerable: boolean,
): void {
  if (value === OMITTED) return
  if (key === 'stack' && !enumerable) error.stack = value as string
  else define(error, key, value, enumerable)
}
