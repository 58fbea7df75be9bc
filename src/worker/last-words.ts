// Node tells the owner why a thread ended only through its event loop. These reach a blocked one.

import { nextTick } from '../clock.js'
import { encode, encodeThrown } from '../codec/index.js'
import { EXIT, LAST_WORDS } from '../wire/kind.js'
import type { Link } from './link.js'

let loaded = false

export const hasLoaded = (): boolean => loaded

export function noteLoaded(): void {
  loaded = true
}

function tellError(link: Link, error: unknown): void {
  link.tell(LAST_WORDS, 0, Number(loaded), encodeThrown(error))
}

export function reportEnd(link: Link): void {
  let uncaught: { error: unknown } | undefined
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException') > 0) return
    // If it ends the thread, `exit` comes before the next tick. If not, a callback has taken it.
    uncaught = { error }
    nextTick(() => (uncaught = undefined))
  })
  process.on('exit', (code) => {
    if (uncaught !== undefined) tellError(link, uncaught.error)
    link.tell(EXIT, 0, code >>> 0, encode(undefined))
  })
}

// Taken now: a module may replace it.
export const exit = process.exit.bind(process)

export function dieOf(link: Link, error: unknown): never {
  tellError(link, error)
  return exit(1)
}
