// A web stream that was moved to a caller still gets its data from this thread.
// So an orderly exit waits for those that are being read.

import { now } from '../clock.js'
import type { PortValues } from '../codec/index.js'

const READ_WITHIN_MS = 5000

/** Each open stream, and when it was last read. A read that waits for data counts as `Infinity`. */
const lastRead = new Map<object, number>()

export function anyMovedStreamIsRead(): boolean {
  return lastRead.values().some((at) => now() < at + READ_WITHIN_MS)
}

/** Replaces each readable stream in a transfer with one that notes its reads. */
export function watchMovedStreams({ values, transfer }: PortValues): void {
  for (const [index, item] of transfer.entries()) {
    // The tag comes first, because the first use of the class loads it.
    const isStream =
      Reflect.get(item, Symbol.toStringTag) === 'ReadableStream' && item instanceof ReadableStream
    if (isStream && !item.locked) values[index] = transfer[index] = watch(item)
  }
}

function watch(source: ReadableStream): ReadableStream {
  const reader = source.getReader()
  let pulls = 0
  lastRead.set(source, now())
  reader.closed.catch(() => {})
  return new ReadableStream(
    {
      async pull(controller) {
        // The transfer itself asks for the first chunk, whether or not anyone reads.
        if (pulls++ > 0) lastRead.set(source, Infinity)
        const { done, value } = await reader.read().finally(() => lastRead.delete(source))
        if (done) return controller.close()
        lastRead.set(source, now())
        controller.enqueue(value)
      },
      cancel(reason) {
        lastRead.delete(source)
        return reader.cancel(reason)
      },
    },
    { highWaterMark: 0 },
  )
}
