import { wrongType } from '../check.js'
import { nextTick } from '../clock.js'
import { encode } from '../codec/index.js'
import type { Terminal } from '../message/boot.js'
import { stageFor } from '../message/stage.js'
import { native } from '../native.js'
import { link } from './link.js'

/** Each takes a millisecond. The owner may be waiting for this thread by other means, so they end. */
const MAX_WAITS_FOR_DRAIN = 1000

/**
 * Sends this thread's output in line with its results. Node's own route needs the owner's
 * event loop, so it is held while the owner blocks, and lost when the process exits.
 */
export function redirectOutput(terminals: (Terminal | undefined)[]): void {
  for (const [index, stream] of [process.stdout, process.stderr].entries()) {
    stream.write = (chunk: unknown, encoding?: unknown, callback: unknown = encoding) => {
      write(index + 1, toData(chunk, encoding))
      if (typeof callback === 'function') nextTick(callback, null)
      return true
    }
    // `end(chunk)` comes this way.
    stream._writev = (chunks, done) => {
      for (const { chunk, encoding } of chunks) stream.write(chunk, encoding)
      done()
    }
    const terminal = terminals[index]
    if (terminal !== undefined) actAs(stream, terminal)
  }
}

function write(descriptor: number, data: string | Buffer): void {
  const encoded = encode(data)
  let isFull = native.workerOutput(
    link.worker,
    descriptor,
    stageFor(link.owner, encoded),
    encoded.length,
    encoded.buffer,
  )
  for (let waits = 0; isFull && waits < MAX_WAITS_FOR_DRAIN; waits++)
    isFull = native.workerWaitForDrain(link.worker)
}

function actAs(stream: NodeJS.WriteStream, { columns, rows, colorDepth }: Terminal): void {
  // These only write escape sequences.
  const { clearLine, clearScreenDown, cursorTo, moveCursor, getWindowSize } =
    process.getBuiltinModule('node:tty').WriteStream.prototype
  Object.assign(stream, {
    clearLine,
    clearScreenDown,
    cursorTo,
    moveCursor,
    getWindowSize,
    columns,
    rows,
  })
  stream.isTTY = true
  stream.getColorDepth = () => colorDepth
  stream.hasColors = (count?: number | object) =>
    (typeof count === 'number' ? count : 16) <= 2 ** colorDepth
}

function toData(chunk: unknown, encoding: unknown): string | Buffer {
  if (typeof chunk === 'string') {
    return typeof encoding === 'string' ? Buffer.from(chunk, encoding as BufferEncoding) : chunk
  }
  if (!ArrayBuffer.isView(chunk)) throw wrongType('chunk', 'a string or bytes', chunk)
  return Buffer.copyBytesFrom(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength))
}
