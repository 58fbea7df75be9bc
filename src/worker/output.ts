import { encode } from '../codec/index.js'
import { nextTick } from '../clock.js'
import { wrongType } from '../check.js'
import { OUTPUT } from '../wire/kind.js'
import type { Link } from './link.js'

/**
 * Sends this thread's output in line with its results. Node's own route needs the owner's
 * event loop, so it is held while the owner blocks, and lost when the process exits.
 */
export function redirectOutput(link: Link): void {
  for (const [index, stream] of [process.stdout, process.stderr].entries()) {
    stream.write = (chunk: unknown, encoding?: unknown, callback: unknown = encoding) => {
      link.tell(OUTPUT, 0, index + 1, encode(toData(chunk, encoding)))
      if (typeof callback === 'function') nextTick(callback, null)
      return true
    }
    // `end(chunk)` comes this way.
    stream._writev = (chunks, done) => {
      for (const { chunk, encoding } of chunks) stream.write(chunk, encoding)
      done()
    }
  }
}

function toData(chunk: unknown, encoding: unknown): string | Buffer {
  if (typeof chunk === 'string') {
    return typeof encoding === 'string' ? Buffer.from(chunk, encoding as BufferEncoding) : chunk
  }
  if (!ArrayBuffer.isView(chunk)) throw wrongType('chunk', 'a string or bytes', chunk)
  return Buffer.copyBytesFrom(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength))
}
