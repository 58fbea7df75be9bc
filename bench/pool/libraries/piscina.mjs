import { move, Piscina } from 'piscina'

// With `moving`, this is also the threads' module, since each library has its own way to transfer a
// result.
export function open({ threads, concurrency = 1, moving, module = '../work.mjs' }) {
  const pool = new Piscina({
    filename: new URL(moving ? import.meta.url : module, import.meta.url).href,
    name: moving ? 'echoMoving' : 'echo',
    minThreads: threads,
    maxThreads: threads,
    concurrentTasksPerWorker: concurrency,
  })
  return {
    run: (name, value) => pool.run(value, { name }),
    runMoving: (name, value, transferList) => pool.run(value, { name, transferList }),
    runWithSignal: (name, value, signal) => pool.run(value, { name, signal }),
  }
}

export const echoMoving = (bytes) => move(bytes)
