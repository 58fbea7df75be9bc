// An error is: a count, its class; its stack and message as values, or undefined where an entry has
// them; for a DOMException, its name, quota and requested as values; a count of its entries that
// are not enumerable; then entries, with those first.

import { WakepoolError } from '../errors.js'
import { define, OMITTED, tryGet } from './properties.js'
import type { Reader } from './reader.js'
import type { Writer } from './writer.js'

type ErrorClass = new (...args: unknown[]) => Error
type Input = Reader & { value(): unknown }
type Output = Writer & { value(value: unknown): void }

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

/** A longer text may pass a limit, and only an entry can then be left out. */
const isShort = (text: unknown): text is string => typeof text === 'string' && text.length < 2 ** 16

/** Writes all of an error but its entries, which it returns. Most errors have none. */
export function writeError(out: Output, error: object, errorClass = 'Error'): unknown[] {
  const name = tryGet(error, 'name')
  const message = tryGet(error, 'message')
  const index = classIndex(errorClass, name)
  const isDom = isDomClass(errorClass)

  const enumerable = Object.keys(error)
  const keys = Object.getOwnPropertyNames(error)
  // What a subclass's prototype gave must now be the error's own.
  if (!isDom && name !== NAMES[index] && !keys.includes('name')) keys.push('name')
  if (!isDom && message !== '' && !keys.includes('message')) keys.push('message')
  if (!keys.includes('stack') && 'stack' in error) keys.push('stack')

  const read = (key: string) =>
    key === 'name' ? name : key === 'message' ? message : tryGet(error, key)
  const entries: unknown[] = []
  let stack
  let text = isDom && typeof message === 'string' ? message : undefined
  for (const key of keys) {
    if (enumerable.length > 0 && propertyIsEnumerable.call(error, key)) continue
    const value = read(key)
    if (key === 'stack' && isShort(value)) stack = value
    else if (key === 'message' && isShort(value) && index < STANDARD.length) text = value
    else entries.push(key, value)
  }

  out.count(index)
  out.value(stack)
  out.value(text)
  if (isDom) {
    out.value(typeof name === 'string' ? name : 'Error')
    for (const key of AMOUNTS) {
      const amount = tryGet(error, key)
      out.value(typeof amount === 'number' ? amount : NaN)
    }
  }
  out.count(entries.length / 2)
  for (const key of enumerable) entries.push(key, read(key))
  return entries
}

/** Reads all of an error but its entries, and makes it. */
export function readBareError(input: Input): Error {
  const name = NAMES[input.count()]!
  const stack = input.value() as string | undefined
  const message = input.value() as string | undefined
  // With a limit that is no number, V8 does not look at the stack at all.
  const limit = Error.stackTraceLimit
  Reflect.set(Error, 'stackTraceLimit', undefined)
  try {
    const error = construct(name, message, input)
    if (stack !== undefined) putErrorEntry(error, 'stack', stack, false)
    return error
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit)
  }
}

function construct(name: string, message: string | undefined, input: Input): Error {
  const Class = (CLASSES[name] ?? Error) as ErrorClass
  if (isDomClass(name)) return readDomException(input, Class, message)
  if (name === 'AggregateError') return new Class([])
  if (name === 'WakepoolError') return Reflect.construct(Error, [], Class)
  return new Class(message)
}

function readDomException(input: Input, Class: ErrorClass, message = ''): Error {
  const name = input.value() as string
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
  // Under Bun a bare error has no `stack`, and an assignment would make an enumerable one.
  if (key === 'stack' && !enumerable && Object.hasOwn(error, key)) error.stack = value as string
  else define(error, key, value, enumerable)
}
