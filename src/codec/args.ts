// Argument lists, as a target gets them.
//
// V8 boxes an integer that has been in an array of doubles, and one boxed argument can halve the
// speed of a function's loops for good. So a list starts with `null`, which makes it an array of
// anything. `undefined` would not, since V8 can store that as a double.

import { Decoder } from './decoder.js'
import * as Tag from './format.js'
import { Array } from './globals.js'
import type { Source } from './reader.js'
import { isInt } from './writer.js'

/** The same number, as a small integer if it is one. */
export const unboxed = (number: number): number => (isInt(number) ? number | 0 : number)

function newList(length: number): unknown[] {
  const list = new Array(length)
  if (length > 0) list[0] = null
  return list
}

/** Reads what `encodeArgs` wrote. */
export function decodeArgs(
  source: Source,
  values: unknown[] | undefined,
  shared: readonly object[] | undefined,
): unknown[] {
  const decoder = new Decoder(source, values, shared)
  // A large list is filled without recursion.
  if (source.bytes[source.start] !== Tag.ARRAY) return withRoom(0, decoder.value() as unknown[])
  decoder.skip(1)
  const args = newList(decoder.count())
  for (let i = 0; i < args.length; i++) args[i] = decoder.value()
  return args
}

/** A copy of a list, with room for this many arguments before it. */
export function withRoom(room: number, args: unknown[]): unknown[] {
  const list = newList(room + args.length)
  for (let i = 0; i < args.length; i++) {
    const arg = args[i]
    list[room + i] = typeof arg === 'number' ? unboxed(arg) : arg
  }
  return list
}
