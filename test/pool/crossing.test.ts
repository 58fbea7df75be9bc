// Every pair of events, in both orders and at once, for a call in each of its states.

import { expect, onTestFinished, test, vi } from 'vitest'
import { makePool } from './helpers'

const [ARRIVED, GATE, BLOCKER, BLOCKER_GATE] = [0, 1, 2, 3]
const ENDINGS = {
  finish: 'finished',
  throw: 'thrown',
  exit: 'WORKER_DIED',
  uncaught: 'WORKER_DIED',
}
const INTERRUPTIONS = {
  none: undefined,
  abort: 'aborted',
  timeout: 'TIMEOUT',
  close: undefined,
  force: 'CLOSED',
}

const cases = ['queued', 'starting', 'running'].flatMap((state) =>
  Object.keys(ENDINGS).flatMap((ending) =>
    Object.keys(INTERRUPTIONS).flatMap((interruption) =>
      (interruption === 'none' ? ['after'] : ['before', 'with', 'after']).map((order) => [
        state,
        interruption,
        order,
        ending,
      ]),
    ),
  ),
)

test.each(cases)(
  'a %s call meets %s %s it would %s',
  async (state, interruption, order, ending) => {
    const ignore = () => {}
    // A call that was cancelled may still throw, with nobody left to tell.
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(ignore)
    onTestFinished(() => warn.mockRestore())
    const pool = makePool({ grace: 20 })
    const controller = new AbortController()
    const timeout =
      interruption === 'timeout' ? { before: 1, with: 2, after: 50_000 }[order] : undefined

    const blocker = state === 'queued' && pool.run('hold', [BLOCKER, BLOCKER_GATE]).catch(ignore)
    if (blocker) await pool.reaches(BLOCKER)
    const outcome = pool
      .run('endAs', [ending, ARRIVED, GATE], { signal: controller.signal, timeout })
      .catch((error) => error.code?.replace('ERR_WAKEPOOL_', '') ?? error.message)
    if (state === 'running') await Promise.race([pool.reaches(ARRIVED), outcome])

    const interrupt = () => {
      if (interruption === 'abort') controller.abort(new Error('aborted'))
      if (interruption === 'close') pool.close()
      if (interruption === 'force') pool.close({ force: true })
    }
    const interrupted = INTERRUPTIONS[interruption]
    if (order === 'before') interrupt()
    pool.open(BLOCKER_GATE)
    if (order === 'before' && interrupted) await outcome
    pool.open(GATE)
    if (order === 'after') await outcome
    if (order !== 'before') interrupt()

    const possible = {
      before: [interrupted ?? ENDINGS[ending]],
      with: [interrupted, ENDINGS[ending]],
      after: [ENDINGS[ending]],
    }
    expect(possible[order]).toContain(await outcome)
    const goesOn = interruption !== 'close' && interruption !== 'force'
    if (goesOn) expect(await pool.run('add', [1, 2])).toBe(3)
    await pool.close()

    const neverStarts =
      order === 'before' && state !== 'running' && ['abort', 'force'].includes(interruption)
    expect(pool.read(ARRIVED)).toBeLessThanOrEqual(neverStarts ? 0 : 1)
    const { completed, failed, cancelled, ...rest } = pool.stats()
    expect(completed + failed + cancelled).toBe(1 + Number(Boolean(blocker)) + Number(goesOn))
    expect(rest).toMatchObject({ threads: 0, queued: 0, running: 0, refused: 0 })
  },
)
