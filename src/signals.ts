import { addAbortListener } from 'node:events'

export interface Watcher {
  aborted(reason: unknown): void
}

export interface Watching {
  /** The signal must not have aborted yet. */
  watch(signal: AbortSignal, watcher: Watcher): void
  unwatch(signal: AbortSignal, watcher: Watcher): void
}

type Options = Parameters<AbortSignal['addEventListener']>[2]

let unstoppable: Options

/**
 * The options that have a listener heard even if another stops the event. Only `addAbortListener`
 * knows them, and making them anew takes it half a microsecond, so it is asked once.
 */
function askForOptions(): Options {
  const standIn = {
    aborted: false,
    addEventListener: (_type: string, _listener: unknown, options: Options) =>
      (unstoppable = options),
  }
  addAbortListener(standIn as unknown as AbortSignal, () => {})
  return unstoppable
}

/**
 * Keeps one listener on a signal, however many watchers share it. `watched` is an empty map,
 * weak or not, from which a signal goes with its last watcher.
 */
export function watchSignals(
  watched: Omit<WeakMap<AbortSignal, Watcher | Set<Watcher>>, symbol>,
  order: 'oldest first' | 'newest first',
): Watching {
  function onAbort(this: AbortSignal): void {
    const found = watched.get(this)
    const watchers = found instanceof Set ? [...found] : [found]
    if (order === 'newest first') watchers.reverse()
    for (const watcher of watchers) watcher?.aborted(this.reason)
  }

  return {
    watch(signal, watcher) {
      const found = watched.get(signal)
      if (found instanceof Set) return void found.add(watcher)
      // It may throw, so it comes first: an entry without a listener would leave the signal deaf.
      if (found === undefined)
        signal.addEventListener('abort', onAbort, unstoppable ?? askForOptions())
      watched.set(signal, found === undefined ? watcher : new Set([found, watcher]))
    },
    unwatch(signal, watcher) {
      const found = watched.get(signal)
      if (found instanceof Set ? found.delete(watcher) && found.size === 0 : found === watcher) {
        watched.delete(signal)
        signal.removeEventListener('abort', onAbort)
      }
    },
  }
}
