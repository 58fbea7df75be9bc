// Sends 100 MB there and back, and prints the megabytes that the process took at most, and kept.

import assert from 'node:assert/strict'
import { setImmediate } from 'node:timers/promises'
import { ThreadPool } from 'wakepool'

const SIZE = 100e6
const MAKERS = {
  bytes: () => Buffer.alloc(SIZE, 'abc'),
  text: () => Buffer.alloc(SIZE, 'abc').toString('latin1'),
}

const [way, kind] = process.argv.slice(2)
const pool = new ThreadPool({ module: new URL('./work.mjs', import.meta.url), threads: 1 })

async function send() {
  const value = MAKERS[kind]()
  const result = await pool[way]('echo', [value])
  assert.equal(result.length, value.length)
  for (let i = value.length - 1; i >= 0; i -= 9973) assert.equal(result[i], value[i])
}

async function megabytes() {
  for (let i = 0; i < 3; i++) {
    await pool.run(() => globalThis.gc())
    globalThis.gc()
    await setImmediate()
  }
  return process.memoryUsage.rss() / 1e6
}

const before = await megabytes()
await send()
// V8 frees buffers on a thread of its own, so this may take some rounds.
let kept = Infinity
for (let round = 0; round < 200 && kept > 10; round++) kept = (await megabytes()) - before
console.log(JSON.stringify({ peak: process.resourceUsage().maxRSS / 1e3 - before, kept }))
