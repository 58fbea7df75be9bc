// The worker module. A handler may block its thread: the server's event loop is elsewhere.

import { currentCall } from 'wakepool'

const page = (status, title) => ({
  status,
  html: `<!doctype html>\n<title>${title}</title>\n<h1>${title}</h1>\n`,
})

/** Stands for heavy work, done in steps so that it can give up between them. */
function block(ms) {
  const call = currentCall()
  const cell = new Int32Array(new SharedArrayBuffer(4))
  const end = performance.now() + ms
  console.log('Sleeping')
  while (performance.now() < end && !call.cancelled) Atomics.wait(cell, 0, 0, 10)
  console.log(call.cancelled ? 'Cancelled' : 'Awake')
}

export function handle(path, sleepMs) {
  if (path !== '/' && path !== '/sleep') return page(404, 'Not found')
  if (path === '/sleep') block(sleepMs)
  return page(200, 'Hello from a thread')
}
