import { fileURLToPath } from 'node:url'
import { isMainThread, workerData } from 'node:worker_threads'
import { FixedThreadPool, ThreadWorker } from 'poolifier'

export function open({ threads, module = '../work.mjs' }) {
  const pool = new FixedThreadPool(threads, fileURLToPath(import.meta.url), {
    workerOptions: { workerData: { module } },
  })
  return {
    run: (name, value) => pool.execute(value, name),
    runMoving: (name, value, transfer) => pool.execute(value, name, undefined, transfer),
    runWithSignal: (name, value, signal) => pool.execute(value, name, signal),
  }
}

if (!isMainThread) {
  const exports = Object.entries(await import(workerData.module))
  new ThreadWorker(Object.fromEntries(exports.filter(([, value]) => typeof value === 'function')))
}
