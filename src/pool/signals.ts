// One listener on a signal, however many calls share it.

import { addAbortListener } from 'node:events'

export interface Watcher {
  aborted(reason: unknown): void
}

/** Not weak, which is slow to collect: an entry goes with its last watcher. */
const watched = new Map<AbortSignal, Watcher | Set<Watcher>>()

// The newest first: cancelling a running call frees its thread for a queued one.
function onAbort(this: AbortSignal): void {
  const found = watched.get(this)
  const watchers = found instanceof Set ? [...found].reverse() : [found]
  for (const watcher of watchers) watcher?.aborted(this.reason)
}

/** The signal must not have aborted yet. */
export function watch(signal: AbortSignal, watcher: Watcher): void {
  const found = watched.get(signal)
  if (found instanceof Set) return void found.add(watcher)
  watched.set(signal, found === undefined ? watcher : new Set([found, watcher]))
  // Unlike `addEventListener`, this is heard even if another listener stops the event.
  if (found === undefined) addAbortListener(signal, onAbort)
}

export function unwatch(signal: AbortSignal, watcher: Watcher): void {
  const found = watched.get(signal)
  if (found instanceof Set ? found.delete(watcher) && found.size === 0 : found === watcher) {
    watched.delete(signal)
    signal.removeEventListener('abort', onAbort)
  }
}
