import { parentPort, receiveMessageOnPort } from 'node:worker_threads'
import { clearTimeout, setTimeout } from '../clock.js'
import { boot } from './boot.js'

/** The owner posts the message as soon as it has made this thread, so it is seldom not here. */
const BOOT_WITHIN_MS = 2000

function awaitBoot(): void {
  const timer = setTimeout(() => {
    throw new Error(
      "Another listener took the pool's first message. A preloaded module must leave parentPort alone",
    )
  }, BOOT_WITHIN_MS)
  parentPort!.once('message', (message) => {
    clearTimeout(timer)
    boot(message)
  })
}

// Deno cannot receive from `parentPort` this way.
const posted = 'Deno' in globalThis ? undefined : receiveMessageOnPort(parentPort!)
if (posted === undefined) awaitBoot()
else boot(posted.message)
