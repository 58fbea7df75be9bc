// A long message's strings travel in batches, which `crates/node/src/strings.rs` copies and makes.
// With a call into Node for each, lines outside Latin-1 take three times as long to encode and decode.
// Slices of one long text would be quicker still, but each would keep the whole text in memory.
//
// A batch is a count of strings. A few follow one by one. More follow as an i32, their size; a
// byte if one is needed to reach an even position; and what Rust wrote.

import { native } from '../native.js'
import * as Tag from './format.js'
import { asString } from './globals.js'
import type { Reader } from './reader.js'
import type { Writer } from './writer.js'

/** The most strings in a batch. They are a call's arguments, so they take room on the stack. */
export const BATCH_SIZE = 254
/** Fewer strings than this do not pay for a call into Rust. */
const NATIVE_FROM = 4
/**
 * The arrays that go as batches alone. Shorter strings often recur, and gain from repeats.ts.
 * Longer ones, and those of a huge array, are better as blobs.
 */
const MIN_MEAN_LENGTH = 12
const MAX_LENGTH = 4096
const MAX_CHARACTERS = 2 ** 24

let writeNatively: ReturnType<typeof native.stringsWriter> | undefined

export function writeBatch(out: Writer, strings: string[]): void {
  out.count(strings.length)
  if (strings.length < NATIVE_FROM) {
    for (const string of strings) out.wholeString(string, string.length)
    return
  }
  const sizeAt = out.claim(4 + (out.position & 1))
  const at = out.claim(2 * (strings.length + charactersOf(strings) + 2))
  const size = (writeNatively ??= native.stringsWriter())(out.buffer, at, ...strings)
  out.view.setInt32(sizeAt, size, true)
  out.position = at + size
}

const list = (...strings: string[]) => strings

export function readBatch(input: Reader): string[] {
  const count = input.count()
  if (count >= NATIVE_FROM) {
    const size = input.int()
    input.skip((input.position - input.source.start) & 1)
    return native.stringsRead(input.view.buffer as ArrayBuffer, input.skip(size), size, count, list)
  }
  const strings: string[] = []
  for (let i = 0; i < count; i++) {
    strings.push(input.byte() === Tag.LATIN1 ? input.latin1() : input.utf16())
  }
  return strings
}

/** The sum of the lengths, or `Infinity` if there is anything but strings that a batch can hold. */
function charactersOf(values: unknown[]): number {
  let characters = 0
  for (let i = 0; i < values.length; i++) {
    const value = values[i]
    if (typeof value !== 'string') return Infinity
    const length = asString(value).length
    if (length > MAX_LENGTH) return Infinity
    characters += length
  }
  return characters
}

/**
 * Writes a long array's elements if they are all strings, and says whether it did. As ordinary
 * elements, lines outside Latin-1 take 31% longer to encode and decode.
 */
export function writeStrings(out: Writer, elements: unknown[]): boolean {
  const characters = charactersOf(elements)
  if (characters < MIN_MEAN_LENGTH * elements.length || characters > MAX_CHARACTERS) return false
  out.header(Tag.STRING_ARRAY | Tag.STACKED, elements.length)
  for (let start = 0; start < elements.length; start += BATCH_SIZE) {
    out.tagged32(Tag.INT, start)
    writeBatch(out, elements.slice(start, start + BATCH_SIZE) as string[])
  }
  return true
}

export function readStrings(input: Reader, array: unknown[], start: number): void {
  const strings = readBatch(input)
  for (let i = 0; i < strings.length; i++) array[start + i] = strings[i]
}
