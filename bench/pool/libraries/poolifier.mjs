import { fileURLToPath } from 'node:url'
import { isMainThread } from 'node:worker_threads'
import { FixedThreadPool, ThreadWorker } from 'poolifier'

export function open({ threads }) {
  const pool = new FixedThreadPool(threads, fileURLToPath(import.meta.url))
  return {
    run: (name, value) => pool.execute(value, name),
    runMoving: (name, value, transfer) => pool.execute(value, name, undefined, transfer),
    runWithSignal: (name, value, signal) => pool.execute(value, name, signal),
    runWithTimeout: (name, value, ms) => pool.execute(value, name, AbortSignal.timeout(ms)),
  }
}

if (!isMainThread) new ThreadWorker({ ...(await import('../work.mjs')) })
