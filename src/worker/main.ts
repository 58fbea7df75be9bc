import { parentPort, receiveMessageOnPort } from 'node:worker_threads'
import { now, setTimeout } from '../clock.js'
import { boot } from './boot.js'

/** The owner posts the message as soon as it has made this thread, so it is seldom not here. */
const BOOT_WITHIN_MS = 2000

function awaitBoot(deadline: number): void {
  const posted = receiveMessageOnPort(parentPort!)
  if (posted !== undefined) return void boot(posted.message)
  if (now() < deadline) return void setTimeout(awaitBoot, 1, deadline)
  throw new Error(
    "Another listener took the pool's first message. A preloaded module must leave parentPort alone",
  )
}

awaitBoot(now() + BOOT_WITHIN_MS)
