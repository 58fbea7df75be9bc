// Usage: node examples/server/main.mjs [--port 7878] [--sleep 5000] [--queue 64]
//                                      [--timeout 30000] [--drain 5000]
// An HTTP server whose handlers run on four threads, so that / answers while /sleep blocks one.
// The main thread answers /metrics and /ready itself, however full the pool is.

import { AsyncLocalStorage } from 'node:async_hooks'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { setTimeout as delay } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { ThreadPool } from 'wakepool'
import { countResponse, scrape } from './metrics.mjs'

const defaults = { port: 7878, sleep: 5000, queue: 64, timeout: 30_000, drain: 5000 }
const names = Object.keys(defaults)
const { values } = parseArgs({
  options: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
})
const [port, sleepMs, maxQueue, timeout, drainMs] = names.map((name) => {
  const value = values[name] ?? defaults[name]
  if (/^\d+$/.test(value)) return Number(value)
  throw new RangeError(`--${name} must be a whole number, not "${value}"`)
})

const THREADS = 4
const BUSY = { status: 503, body: 'Busy. Try again shortly.\n', headers: { 'retry-after': '1' } }

const requestId = new AsyncLocalStorage()
const pool = new ThreadPool({
  module: new URL('handlers.mjs', import.meta.url),
  threads: THREADS,
  maxQueue,
  context: () => requestId.getStore(),
  around: 'inRequest',
})
let isStopping = false

/** Slow requests may fill only half of the queue, so that quick ones still find a place. */
function hasRoomForSlow() {
  const { running, queued } = pool.stats()
  return running + queued < THREADS + maxQueue / 2
}

async function answer(path, signal) {
  if (path === '/metrics') return { status: 200, body: scrape(pool) }
  if (path === '/ready') return isStopping ? BUSY : { status: 200, body: 'Ready.\n' }
  const isSlow = path === '/sleep'
  if (isSlow && !hasRoomForSlow()) return BUSY
  try {
    const options = { signal, timeout, priority: isSlow ? 'low' : 'high' }
    const page = await pool.run('handle', [path, sleepMs], options)
    return { ...page, headers: { 'content-type': 'text/html; charset=utf-8' } }
  } catch (error) {
    if (signal.aborted) return undefined
    if (error.code === 'ERR_WAKEPOOL_QUEUE_FULL') return BUSY
    if (error.code === 'ERR_WAKEPOOL_TIMEOUT') return { status: 504, body: 'It took too long.\n' }
    console.error(`Failed request=${requestId.getStore()}`, error)
    return { status: 500, body: 'The handler failed.\n' }
  }
}

const server = createServer(async (request, response) => {
  // A proxy's id is kept, unless it could forge a field of the log.
  const given = request.headers['x-request-id'] ?? ''
  const id = /^[\w-]{1,64}$/.test(given) ? given : randomUUID()
  // If the client leaves, a queued call never starts, and a running one is told to stop.
  const client = new AbortController()
  response.on('close', () => client.abort())

  const [path] = request.url.split('?')
  const reply = await requestId.run(id, answer, path, client.signal)
  if (reply === undefined) return
  countResponse(reply.status)
  if (isStopping) response.setHeader('connection', 'close')
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-request-id': id }
  response.writeHead(reply.status, { ...headers, ...reply.headers }).end(reply.body)
})

const signalled = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')])
await pool.ready()
await once(server.listen(port, '127.0.0.1'), 'listening')
console.log(`Listening on http://127.0.0.1:${server.address().port}`)

const [signal] = await signalled
isStopping = true
if (signal === 'SIGTERM') {
  // Closing now would reset the requests that are on their way. So keep serving, while /ready
  // sends the load balancer elsewhere and each response ends its connection.
  console.log('Draining')
  await delay(drainMs)
}

// The pool closes last, since a connection that is still open may need it.
const closed = server[Symbol.asyncDispose]()
console.log('Stopping')
setTimeout(() => server.closeAllConnections(), timeout).unref()
await closed
await pool.close({ timeout })
console.log('Stopped')
