import { types } from 'node:util'
import { isOwnFile } from '../files.js'

type Format = NonNullable<ErrorConstructor['prepareStackTrace']>

const isOwn = (frame: NodeJS.CallSite | undefined): boolean => isOwnFile(frame?.getFileName() ?? '')
const isScope = (frame: NodeJS.CallSite): boolean => frame.getFileName() === 'node:async_hooks'

let format: Format
const formatForeignFrames: Format = (error, frames) =>
  format(
    error,
    frames.filter((frame, index) => !isOwn(frame) && !(isScope(frame) && isOwn(frames[index + 1]))),
  )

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
