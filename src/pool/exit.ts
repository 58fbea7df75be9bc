// What becomes of open pools when this thread ends.
//
// If it ends by itself, their threads end as they do at `close`. After `process.exit()` or an
// uncaught error, only the output that is on its way is written.

import { inspect } from 'node:util'
import { refuseRequestsDuring } from '../call/main-functions.js'
import { now, setImmediate } from '../clock.js'
import { block, readNow } from '../message/inbox.js'
import { isExitingInOrder } from '../worker/current.js'

const TEARDOWNS_WITHIN_MS = 10_000
/** A thread that keeps writing must not keep the process from ending. */
const FLUSH_WITHIN_MS = 1000

export interface Exiting {
  readonly hasTeardown: boolean
  readonly isFreed: boolean
  closeAtExit(): void
}

/** Each is set only while the `exit` listener runs. */
export const exitState = { isOrderly: false, isAbrupt: false }

/** The oldest first. */
const open = new Set<Exiting>()
let loopIsEmpty = false

export function handleAtExit(pool: Exiting): void {
  if (open.add(pool).size === 1)
    process.on('exit', onExit).prependListener('beforeExit', onBeforeExit)
}

export function forgetAtExit(pool: Exiting): void {
  if (open.delete(pool) && open.size === 0)
    process.off('exit', onExit).off('beforeExit', onBeforeExit)
}

/** Tells of a failure that no caller can hear of. */
export function warn(failure: unknown): void {
  // A warning is emitted in a later tick, which an exit does not have.
  if (exitState.isOrderly || exitState.isAbrupt)
    process.stderr.write(`wakepool: ${inspect(failure)}\n`)
  else
    process.emitWarning(
      failure instanceof Error ? failure : `A thread's teardown threw ${inspect(failure)}`,
    )
}

function onBeforeExit(): void {
  // This runs only if another listener gives the event loop more to do. It is queued once, because
  // Bun emits `beforeExit` again after each.
  if (!loopIsEmpty) setImmediate(() => (loopIsEmpty = false)).unref()
  loopIsEmpty = true
  // Users' own listeners may still make calls, so this one goes last.
  process.off('exit', onExit).on('exit', onExit)
}

function onExit(): void {
  const isInTimer = process.getActiveResourcesInfo().includes('Timeout')
  if ((loopIsEmpty && !isInTimer) || isExitingInOrder()) closeAll()
  else flushOutput()
}

function flushOutput(): void {
  exitState.isAbrupt = true
  const deadline = now() + FLUSH_WITHIN_MS
  refuseRequestsDuring(() => {
    while (readNow() && now() < deadline);
  })
  exitState.isAbrupt = false
}

function closeAll(): void {
  exitState.isOrderly = true
  const deadline = now() + TEARDOWNS_WITHIN_MS
  const pools = [...open].reverse()
  // A teardown may use an older pool, so pools end together only where no teardown comes between.
  for (let first = 0, next = 1; first < pools.length; first = next++) {
    while (!pools[first]!.hasTeardown && pools[next]?.hasTeardown === false) next++
    const group = pools.slice(first, next)
    for (const pool of group) pool.closeAtExit()
    while (group.some((pool) => !pool.isFreed) && now() < deadline) block(deadline - now())
  }
  if (pools.some((pool) => pool.hasTeardown && !pool.isFreed)) {
    process.stderr.write('wakepool: teardowns did not finish within ten seconds of the exit\n')
  }
  exitState.isOrderly = false
}
