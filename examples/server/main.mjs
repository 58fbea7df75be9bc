// Usage: node examples/server/main.mjs [--port 7878] [--sleep 5000] [--queue 64]
// An HTTP server whose handlers run on four threads, so that / answers while /sleep blocks one.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { parseArgs } from 'node:util'
import { ThreadPool } from 'wakepool'

const { values } = parseArgs({
  options: {
    port: { type: 'string', default: '7878' },
    sleep: { type: 'string', default: '5000' },
    queue: { type: 'string', default: '64' },
  },
})
const [port, sleepMs, maxQueue] = ['port', 'sleep', 'queue'].map((name) => {
  if (/^\d+$/.test(values[name])) return Number(values[name])
  throw new RangeError(`--${name} must be a whole number, not "${values[name]}"`)
})

const module = new URL('handlers.mjs', import.meta.url)
const pool = new ThreadPool({ module, threads: 4, maxQueue })

const server = createServer(async (request, response) => {
  // If the client leaves, a queued call never starts, and a running one is told to stop.
  const client = new AbortController()
  response.on('close', () => client.abort())
  try {
    const [path] = request.url.split('?')
    const { status, html } = await pool.run('handle', [path, sleepMs], { signal: client.signal })
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8' }).end(html)
  } catch (error) {
    if (client.signal.aborted) return
    if (error.code === 'ERR_WAKEPOOL_QUEUE_FULL' || error.code === 'ERR_WAKEPOOL_CLOSED') {
      response.writeHead(503, { 'retry-after': '1' }).end('Busy. Try again shortly.\n')
    } else {
      console.error(error)
      response.writeHead(500).end('The handler failed.\n')
    }
  }
})

const stopping = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')])
await pool.ready()
await once(server.listen(port, '127.0.0.1'), 'listening')
console.log(`Listening on http://127.0.0.1:${server.address().port}`)

// Take no new requests, answer those already accepted, and then let the process end by itself.
await stopping
server.close()
console.log('Stopping')
await pool.close()
server.closeAllConnections()
console.log('Stopped')
