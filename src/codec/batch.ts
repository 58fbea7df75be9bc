// Once a long message has shown text outside ASCII, its strings travel in batches, through V8's own
// serializer. With a call into Node for each, lines of such text take over twice as long to encode and
// decode. Slices of one long text would be quicker still, but each would keep the whole text in memory.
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

export function writeBatch(out: Writer, batch: string[]): void {
  out.count(batch.length)
  if (batch.length < SERIALIZED_FROM) {
    for (const string of batch) out.unbatched(string, string.length)
    return
  }
  // A copy, because the writer needs its batch again if it takes back part of an error.
  const strings = batch.slice()
  const bytes = v8().serialize(strings)
  strings.length = 0
  out.count(bytes.length)
  const at = out.claim(bytes.length)
  out.bytes.set(bytes, at)
  // Frees it now. Left to the collector, it makes the next batch use fresh pages: 25% slower.
  // Bun's is shared memory, which cannot be detached.
  ;(bytes.buffer as Partial<ArrayBuffer>).transfer?.(0)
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
  const bytes = new Uint8Array(input.bytes.buffer, input.skip(size), size)
  return (v8().deserialize(bytes) as string[]).splice(0)
}
