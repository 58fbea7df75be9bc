// One of any number of processes, on any machines: node worker.mjs REDIS_URL QUEUE
// BullMQ shares jobs between processes, and the pool shares a process's jobs between its cores.

import { Worker } from 'bullmq'
import { ThreadPool } from 'wakepool'

const [url, queue] = process.argv.slice(2)
const threads = 2

const pool = new ThreadPool({ module: new URL('../markdown/render.mjs', import.meta.url), threads })
await pool.ready()

const worker = new Worker(
  queue,
  async (job) => ({ html: await pool.run('render', [job.data.text]), pid: process.pid }),
  {
    connection: { url },
    // More than `threads`, so that no thread idles during a round trip to Redis.
    concurrency: threads * 2,
    // A dead process's jobs are given out again once their locks run out. A live one keeps its
    // locks however long a job takes, since the pool leaves this thread free to renew them.
    lockDuration: 3000,
    stalledInterval: 1000,
  },
)
await worker.waitUntilReady()

process.once('SIGTERM', async () => {
  await worker.close()
  await pool.close()
})
process.send?.('ready')
