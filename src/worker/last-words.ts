// Node tells the owner why a thread ended only through its event loop. These reach a blocked one.

import { encode, encodeThrown } from '../codec/index.js'
import { EXIT, LAST_WORDS } from '../wire/kind.js'
import type { Link } from './link.js'

export function reportEnd(link: Link): void {
  process.on('uncaughtExceptionMonitor', (error) => {
    const caught =
      process.listenerCount('uncaughtException') > 0 ||
      process.hasUncaughtExceptionCaptureCallback()
    if (!caught) link.tell(LAST_WORDS, 0, 0, encodeThrown(error))
  })
  process.on('exit', (code) => link.tell(EXIT, 0, code >>> 0, encode(undefined)))
}

// Taken now: a module may replace it.
export const exit = process.exit.bind(process)

export function dieOf(link: Link, error: unknown): never {
  link.tell(LAST_WORDS, 0, 0, encodeThrown(error))
  return exit(1)
}
