import { isMainThread } from 'node:worker_threads'
import { createSyncFn, runAsWorker } from 'synckit'
import * as work from '../work.mjs'

export const open = () => ({ runSync: createSyncFn(import.meta.url) })

if (!isMainThread) runAsWorker((name, value) => work[name](value))
