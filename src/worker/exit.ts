// How this thread ends, and how its pool learns why. Node would tell only the owner's event loop.

import { nextTick, now, setTimeout } from '../clock.js'
import { counts, schedulePoll } from '../message/inbox.js'
import { EMPTY, stageReason } from '../message/stage.js'
import { native } from '../native.js'
import { link } from './link.js'
import { anyMovedStreamIsRead } from './moved-streams.js'
import { host } from './running.js'

const { ExitStep, ExitWhen } = native
/** The owner stops a thread after a second, and then its `exit` listeners would not run. */
const IO_WITHIN_MS = 900
/** Checks, a millisecond or a clock tick apart, that must find no I/O before a held event loop is cut short. */
const QUIET_CHECKS = 25
const STREAMS_EVERY_MS = 10
const IO_REQUEST = /Req|Write|Shutdown|Send/

// Taken now: a module may replace it.
const exit = process.exit.bind(process)

let when: number | undefined
let holds = false

/** Says whether the thread stays alive with nothing else to wait for. */
export function holdThread(on: boolean): void {
  counts.holds += Number(on) - Number(holds)
  holds = on
  schedulePoll()
}

export const isExiting = (): boolean => when !== undefined

export function reportError(error: unknown): void {
  native.workerReport(link.worker, null, ...stageReason(error))
}

export function dieOf(error: unknown): never {
  reportError(error)
  return exit(1)
}

export function reportEnd(): void {
  let uncaught: { error: unknown } | undefined
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException') > 0) return
    // If it ends the thread, `exit` comes before the next tick. If not, a callback has taken it.
    uncaught = { error }
    nextTick(() => (uncaught = undefined))
  })
  process.on('exit', (code) => {
    if (uncaught !== undefined) reportError(uncaught.error)
    native.workerReport(link.worker, code | 0, 0, 0, EMPTY.buffer)
  })
}

/** Acts on the pool's order to exit. A later order can only hasten it. */
export function exitWhen(
  ordered: number,
  loading: Promise<unknown>,
  teardown: () => unknown,
): void {
  const hasBegun = when !== undefined && when !== ExitWhen.Idle
  when = ordered
  if (hasBegun) return
  if (when !== ExitWhen.Idle) return void exitInOrder(loading, teardown)
  holdThread(false)
  process.once(
    'beforeExit',
    () => when === ExitWhen.Idle && exitWhen(ExitWhen.StreamsEnd, loading, teardown),
  )
}

async function exitInOrder(loading: Promise<unknown>, teardown: () => unknown): Promise<void> {
  // Node leaks the descriptor of a file that it is opening as a thread ends.
  await loading
  holdThread(true)
  while (when === ExitWhen.StreamsEnd && anyMovedStreamIsRead()) {
    native.workerExiting(link.worker, ExitStep.Streams)
    await new Promise((resolve) => setTimeout(resolve, STREAMS_EVERY_MS))
  }
  native.workerExiting(link.worker, ExitStep.Teardown)
  try {
    await teardown()
  } catch (error) {
    reportError(error)
  }
  native.workerExiting(link.worker, ExitStep.Io)
  host.isExitingInOrder = true
  // An event loop with nothing left ends by itself. One that a timer or a socket holds is cut short.
  holdThread(false)
  exitOnceQuiet(now() + IO_WITHIN_MS)
}

/** Node lists only some requests. Others, such as `appendFile`'s, show as events when they end. */
function exitOnceQuiet(deadline: number): void {
  let [quietChecks, lastEvents] = [0, 0]
  const check = (): void => {
    const resources = process.getActiveResourcesInfo()
    // Deno has no `nodeTiming`.
    const events = performance.nodeTiming?.uvMetricsInfo?.events ?? 0
    // With nothing listed, only such a request can be keeping the event loop alive.
    const isBusy =
      resources.length === 0 ||
      events !== lastEvents ||
      resources.some((name) => IO_REQUEST.test(name))
    quietChecks = isBusy ? 0 : quietChecks + 1
    lastEvents = events
    if (now() > deadline || quietChecks > QUIET_CHECKS) exit(0)
    setTimeout(check, 1).unref()
  }
  check()
}
