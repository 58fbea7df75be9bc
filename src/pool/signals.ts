// One listener on a signal, however many calls share it.

import { addAbortListener } from 'node:events'

type OnAbort<Watcher> = (watcher: Watcher, reason: unknown) => void

interface Watch {
  watchers: Map<object, OnAbort<never>>
  listener: Disposable
}

const watches = new WeakMap<AbortSignal, Watch>()

/** The signal must not have aborted yet. */
export function watch<Watcher extends object>(
  signal: AbortSignal,
  watcher: Watcher,
  onAbort: OnAbort<Watcher>,
): void {
  let found = watches.get(signal)
  if (found === undefined) {
    const watchers: Watch['watchers'] = new Map()
    // The newest first: cancelling a running call frees its thread for a queued one.
    const listener = addAbortListener(signal, () => {
      for (const [each, tell] of [...watchers].reverse()) tell(each as never, signal.reason)
    })
    watches.set(signal, (found = { watchers, listener }))
  }
  found.watchers.set(watcher, onAbort)
}

export function unwatch(signal: AbortSignal, watcher: object): void {
  const found = watches.get(signal)
  if (found?.watchers.delete(watcher) && found.watchers.size === 0) {
    watches.delete(signal)
    found.listener[Symbol.dispose]()
  }
}
