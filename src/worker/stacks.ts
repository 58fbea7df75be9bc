import { types } from 'node:util'
import { isOwnFile } from '../files.js'

type Format = NonNullable<ErrorConstructor['prepareStackTrace']>

let format: Format
const formatForeignFrames: Format = (error, frames) => {
  const files = frames.map((frame) => frame.getFileName() ?? '')
  // A scope's frame goes with the one that called it.
  const isOwn = (at: number) =>
    isOwnFile(files[files[at] === 'node:async_hooks' ? at + 1 : at] ?? '')
  return format(
    error,
    frames.filter((_, at) => !isOwn(at)),
  )
}

/**
 * Has V8 write an error's stack without this package's frames, unless it has been read already.
 * They say nothing about the failure, and each takes a microsecond to write.
 */
export function dropOwnFrames(error: unknown): void {
  if (!types.isNativeError(error) || typeof Error.prepareStackTrace !== 'function') return
  format = Error.prepareStackTrace
  if (!Reflect.set(Error, 'prepareStackTrace', formatForeignFrames)) return
  try {
    void error.stack
  } catch {
    // It is sent without one.
  }
  Error.prepareStackTrace = format
}
