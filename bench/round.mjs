// One round of a row: a fresh process for each entrant. A machine's speed drifts from second to
// second, so the processes warm up one by one, and are then timed in short turns, round and round.

import { fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { TURNS } from './request.mjs'

/** `next` gives the process's next message, or `undefined` once it has ended. */
function start(row, { library, scale, folder }) {
  const child = fork(join(folder, row.suite, 'measure.mjs'), [row.id, library, String(scale)], {
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    timeout: 180_000,
  })
  const ended = Promise.all([text(child.stdout), once(child, 'exit')])
  const figures = ended.then(([output, [code, signal]]) => {
    if (code === 0) return JSON.parse(output)
    throw Object.assign(new Error(`${library} ended with ${signal ?? code}`), { signal })
  })
  const next = () => Promise.race([once(child, 'message'), figures.then(() => {})])
  return { child, figures, next }
}

/** Gives each entrant's figures. A process that takes no turns prints them straight away. */
export async function round(row, entrants) {
  const [all, waiting] = [[], []]
  try {
    for (const entrant of entrants) {
      all.push(start(row, entrant))
      if (await all.at(-1).next()) waiting.push(all.at(-1))
    }
    // In one more turn, each checks its results and ends.
    for (let turn = 0; turn <= TURNS; turn++) {
      for (const { child, next } of waiting) {
        child.send(turn)
        await next()
      }
    }
    return await Promise.all(all.map((one) => one.figures))
  } finally {
    for (const { child } of all) child.kill()
  }
}
