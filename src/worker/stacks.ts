import { join } from 'node:path'
import { types } from 'node:util'

type Format = NonNullable<ErrorConstructor['prepareStackTrace']>

const OWN_FILES: unknown[] = ['worker', 'shared', 'runtime'].map((name) =>
  join(__dirname, `${name}.js`),
)

let format: Format
const formatForeignFrames: Format = (error, frames) =>
  format(
    error,
    frames.filter((frame) => !OWN_FILES.includes(frame.getFileName())),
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
