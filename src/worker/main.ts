import { parentPort, receiveMessageOnPort } from 'node:worker_threads'
import { clearTimeout, setTimeout } from '../clock.js'
import { boot } from './boot.js'

/** The owner posts the message as soon as it has made this thread, so it is seldom not here. */
const BOOT_WITHIN_MS = 2000

function giveUp(): never {
  throw new Error(
    "Another listener took the pool's first message. A preloaded module must leave parentPort alone",
  )
}

const posted = receiveMessageOnPort(parentPort!)
if (posted !== undefined) {
  void boot(posted.message)
} else {
  const timer = setTimeout(giveUp, BOOT_WITHIN_MS)
  parentPort!.once('message', (message) => {
    clearTimeout(timer)
    void boot(message)
  })
}
