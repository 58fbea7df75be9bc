import { existsSync, readdirSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'

const count = (folder) => (existsSync(folder) ? readdirSync(folder).length : null)

/** What this process holds after a collection. Needs --expose-gc. The counts need Linux. */
export async function usage() {
  for (let pass = 0; pass < 2; pass++) {
    await delay(20)
    globalThis.gc()
  }
  const { rss, heapUsed: heap } = process.memoryUsage()
  return { rss, heap, threads: count('/proc/self/task'), descriptors: count('/proc/self/fd') }
}
