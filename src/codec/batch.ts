// The strings of a long message travel in batches, through V8's own serializer. With a call into Node
// for each, an array of lines outside Latin-1 takes 145% longer to encode and decode, and records of
// such text 47%. Slices of one long text would be quicker still, but each would keep the whole text
// in memory.
//
// A serializer or deserializer holds its array until it is itself collected, so each is emptied.

import * as Tag from './format.js'
import type { Reader } from './reader.js'
import type { Writer } from './writer.js'

/** The most strings in a batch. */
export const BATCH_SIZE = 1024
/** The longest string that goes in a batch. */
export const BATCHED_STRING = 256
/** Fewer strings than this do not pay for a serializer, and are written one by one. */
const SERIALIZED_FROM = 48

/** Loading it takes over a millisecond, which a thread that sends only small values is spared. */
export const v8 = () => process.getBuiltinModule('node:v8')

export function writeBatch(out: Writer, source: string[], start: number, count: number): void {
  out.count(count)
  if (count < SERIALIZED_FROM) {
    for (let i = start; i < start + count; i++) out.unbatched(source[i]!, source[i]!.length)
    return
  }
  // Pushing makes a packed array, which V8 serializes twice as quickly as what `slice` gives.
  const strings = [source[start]]
  for (let i = 1; i < count; i++) strings.push(source[start + i])
  const serializer = new (v8().Serializer)()
  serializer.writeHeader()
  serializer.writeValue(strings)
  strings.length = 0
  const bytes = serializer.releaseBuffer()
  out.count(bytes.length)
  const at = out.claim(bytes.length)
  out.bytes.set(bytes, at)
  // Frees it now. Left to the collector, it makes the next batch use fresh pages: 25% slower.
  ;(bytes.buffer as ArrayBuffer).transfer(0)
}

/** Writes a long array's elements if they are all short strings, and says whether it did. */
export function writeStrings(out: Writer, elements: unknown[]): boolean {
  const length = elements.length
  for (let i = 0; i < length; i++) {
    const element = elements[i]
    if (typeof element !== 'string' || `${element}`.length > BATCHED_STRING) return false
  }
  out.header(Tag.STRING_ARRAY | Tag.STACKED, length)
  for (let start = 0; start < length; start += BATCH_SIZE) {
    const count = Math.min(BATCH_SIZE, length - start)
    out.tagged32(Tag.INT, count)
    writeBatch(out, elements as string[], start, count)
  }
  return true
}

export function readStrings(input: Reader, array: unknown[], start: number, count: number): void {
  const strings = readBatch(input)
  for (let i = 0; i < count; i++) array[start + i] = strings[i]
}

export function readBatch(input: Reader): string[] {
  const count = input.count()
  if (count < SERIALIZED_FROM) {
    const strings: string[] = []
    for (let i = 0; i < count; i++) {
      strings.push(input.byte() === Tag.LATIN1 ? input.latin1() : input.utf16())
    }
    return strings
  }
  const size = input.count()
  const deserializer = new (v8().Deserializer)(
    new Uint8Array(input.bytes.buffer, input.skip(size), size),
  )
  deserializer.readHeader()
  return (deserializer.readValue() as string[]).splice(0)
}
