import { fileURLToPath } from 'node:url'
import workerpool from 'workerpool'

export function open({ threads }) {
  const options = { minWorkers: threads, maxWorkers: threads, workerType: 'thread' }
  const pool = workerpool.pool(fileURLToPath(import.meta.url), options)
  return {
    run: (name, value) => pool.exec(name, [value]),
    runMoving: (name, value, transfer) => pool.exec(name, [value], { transfer }),
    runWithTimeout: (name, value, ms) => pool.exec(name, [value]).timeout(ms),
  }
}

const echoMoving = (bytes) => new workerpool.Transfer(bytes, [bytes.buffer])

if (!workerpool.isMainThread) workerpool.worker({ ...(await import('../work.mjs')), echoMoving })
