import { fileURLToPath } from 'node:url'
import { workerData } from 'node:worker_threads'
import workerpool from 'workerpool'

export function open({ threads, module = '../work.mjs' }) {
  const options = {
    minWorkers: threads,
    maxWorkers: threads,
    workerType: 'thread',
    workerThreadOpts: { workerData: { module } },
  }
  const pool = workerpool.pool(fileURLToPath(import.meta.url), options)
  return {
    run: (name, value) => pool.exec(name, [value]),
  }
}

if (!workerpool.isMainThread) workerpool.worker({ ...(await import(workerData.module)) })
