// Renders Markdown from a BullMQ queue in two processes, kills one, and checks every result.
//
//   redis-server --bind 127.0.0.1 --port 6390 --save '' &
//   node examples/bullmq/main.mjs redis://127.0.0.1:6390

import assert from 'node:assert/strict'
import { fork } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { Queue, QueueEvents } from 'bullmq'
import { render } from '../markdown/render.mjs'

const JOBS = 400
const KILL_AFTER = 20

const [url] = process.argv.slice(2)
if (url === undefined) {
  console.error('Usage: node examples/bullmq/main.mjs REDIS_URL')
  process.exit(1)
}

const name = `markdown-${randomUUID()}`
const queue = new Queue(name, { connection: { url } })
const events = new QueueEvents(name, { connection: { url }, lastEventId: '0' })
await events.waitUntilReady()

const workers = [0, 1].map(() => fork(new URL('./worker.mjs', import.meta.url), [url, name]))
process.on('exit', () => workers.forEach((worker) => worker.kill()))
await Promise.all(workers.map((worker) => once(worker, 'message')))
const [victim, survivor] = workers

let doneByVictim = 0
events.on('completed', ({ returnvalue }) => {
  if (returnvalue.pid === victim.pid && ++doneByVictim === KILL_AFTER) victim.kill('SIGKILL')
})

const page = (n) => `# Page ${n}\n\n${`Some *text* with a [link](#${n}).\n\n`.repeat(300)}`
const jobs = await queue.addBulk(
  Array.from({ length: JOBS }, (_, n) => ({ name: 'render', data: { text: page(n) } })),
)
events.setMaxListeners(Infinity)
queue.setMaxListeners(Infinity)
await Promise.all(jobs.map((job) => job.waitUntilFinished(events, 60_000)))

const done = await queue.getCompleted()
for (const job of done) assert.equal(job.returnvalue.html, render(job.data.text))
const count = (test) => done.filter(test).length
console.log(`jobs: ${jobs.length}`)
console.log(`rendered by the killed process: ${count((job) => job.returnvalue.pid === victim.pid)}`)
console.log(`rendered by the other: ${count((job) => job.returnvalue.pid === survivor.pid)}`)
console.log(`taken over after the kill: ${count((job) => job.stalledCounter > 0)}`)
console.log(`lost: ${jobs.length - done.length}`)

survivor.kill()
await once(survivor, 'exit')
await queue.obliterate()
await Promise.all([events.close(), queue.close()])
