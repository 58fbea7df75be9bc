import { move, Piscina } from 'piscina'

export function open({ threads, concurrency = 1, moving }) {
  const pool = new Piscina({
    filename: new URL(moving ? import.meta.url : '../work.mjs', import.meta.url).href,
    name: moving ? 'echoMoving' : 'echo',
    minThreads: threads,
    maxThreads: threads,
    concurrentTasksPerWorker: concurrency,
  })
  return {
    run: (name, value) => pool.run(value, { name }),
    runMoving: (name, value, transferList) => pool.run(value, { name, transferList }),
    runWithSignal: (name, value, signal) => pool.run(value, { name, signal }),
    runWithTimeout: (name, value, ms) => pool.run(value, { name, signal: AbortSignal.timeout(ms) }),
  }
}

export const echoMoving = (bytes) => move(bytes)
