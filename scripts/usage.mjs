import { existsSync, readdirSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'

let workers = 0
process.on('worker', (worker) => {
  workers++
  worker.once('exit', () => workers--)
})

const count = (folder) => (existsSync(folder) ? readdirSync(folder).length : undefined)

/** What this process holds after a collection. Needs --expose-gc. */
export async function usage() {
  for (let pass = 0; pass < 2; pass++) {
    await delay(20)
    globalThis.gc()
  }
  const { rss, heapUsed: heap } = process.memoryUsage()
  // Where the system has no such list, Node's own stands in: its live Workers, and its handles.
  const threads = count('/proc/self/task') ?? workers
  const descriptors = count('/dev/fd') ?? process.getActiveResourcesInfo().length
  return { rss, heap, threads, descriptors }
}
