import { isMainThread } from 'node:worker_threads'
import { createSyncFn, runAsWorker } from 'synckit'

export const open = () => ({ runSync: createSyncFn(import.meta.url) })

if (!isMainThread) {
  const work = await import('../work.mjs')
  runAsWorker((name, value) => work[name](value))
}
