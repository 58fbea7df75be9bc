// One round of a row: a fresh process for each entrant. A machine's speed drifts from second to
// second, so the processes warm up one by one, and are then timed in short turns, round and round.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { READY } from './request.mjs'

/** Not by `fork`, since workerpool takes a process that has an IPC channel for one of its workers. */
function start(row, { library, scale, folder }) {
  const args = [join(folder, row.suite, 'measure.mjs'), row.id, library, String(scale), '--turns']
  const child = spawn(process.execPath, args, {
    stdio: ['pipe', 'pipe', 'inherit'],
    timeout: 180_000,
  })
  const exited = once(child, 'exit')
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const one = {
    child,
    figures: undefined,
    /** Waits until the process is ready for its next turn, or has given its figures and ended. */
    async settle() {
      const { value } = await lines.next()
      if (value === READY) return
      const [code, signal] = await exited
      if (code !== 0)
        throw Object.assign(new Error(`${library} ended with ${signal ?? code}`), { signal })
      one.figures = JSON.parse(value)
    },
  }
  return one
}

/** Gives each entrant's figures. A process that takes no turns prints them straight away. */
export async function round(row, entrants) {
  const all = []
  const isWaiting = (one) => one.figures === undefined
  try {
    for (const entrant of entrants) {
      all.push(start(row, entrant))
      await all.at(-1).settle()
    }
    while (all.some(isWaiting)) {
      for (const { child, settle } of all.filter(isWaiting)) {
        child.stdin.write('\n')
        await settle()
      }
    }
    return all.map((one) => one.figures)
  } finally {
    for (const { child } of all) child.kill()
  }
}
