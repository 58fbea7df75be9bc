// The worker module. A handler may block its thread: the server's event loop is elsewhere.

import { AsyncLocalStorage } from 'node:async_hooks'
import { currentCall } from 'wakepool'

const requestId = new AsyncLocalStorage()
const log = (message) => console.log(`${message} request=${requestId.getStore()}`)

/** The pool's `around`: whatever a handler calls can log the id, without being passed it. */
export const inRequest = (next) => requestId.run(currentCall().context, next)

function page(status, title) {
  log(`Rendered status=${status}`)
  return { status, body: `<!doctype html>\n<title>${title}</title>\n<h1>${title}</h1>\n` }
}

/** Stands for heavy work, done in steps so that it can give up between them. */
function block(ms) {
  const call = currentCall()
  const cell = new Int32Array(new SharedArrayBuffer(4))
  const end = performance.now() + ms
  log('Sleeping')
  while (performance.now() < end && !call.cancelled) Atomics.wait(cell, 0, 0, 10)
  if (call.cancelled) log('Cancelled')
  call.signal.throwIfAborted()
}

export function handle(path, sleepMs) {
  if (path !== '/' && path !== '/sleep') return page(404, 'Not found')
  if (path === '/sleep') block(sleepMs)
  return page(200, 'Hello from a thread')
}
