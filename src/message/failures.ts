// The errors for the causes that Rust gives.

import { inspect } from 'node:util'
import { setImmediate } from '../clock.js'
import { WakepoolError } from '../errors.js'
import { missingModuleAdvice } from '../files.js'
import { native } from '../native.js'
import type { Frame } from './frame.js'

const { CauseKind, Reason } = native

export function closed(what: string): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_CLOSED',
    `${what}, because its pool or actor is closed. Finish with it before close(), or make a new one.`,
  )
}

const orphans = new WeakSet<object>()

/** For a nested call whose parent is over. It is never an unhandled rejection. */
export function orphaned(): WakepoolError {
  const error = new WakepoolError(
    'ERR_WAKEPOOL_CANCELLED',
    'The call was cancelled, because the call or the split that it belongs to has ended or failed. Await it before returning.',
  )
  orphans.add(error)
  guardRejections()
  return error
}

export function isOrphaned(error: unknown): boolean {
  return orphans.has(error as object)
}

function guardRejections(): void {
  if (!process.listeners('unhandledRejection').includes(onUnhandled))
    process.on('unhandledRejection', onUnhandled)
}

/** Only this reaches the promises that users have chained on a call's own. */
function onUnhandled(reason: unknown): void {
  if (isOrphaned(reason) || process.listenerCount('unhandledRejection') > 1) return
  // With this listener out of the way, Node does with the rejection what it would have.
  process.off('unhandledRejection', onUnhandled)
  setImmediate(guardRejections)
  void Promise.reject(reason)
}

/** The error for the cause that starts at field `at`. Its stack is left for the caller's frames. */
export function readCause(frame: Frame, at: number, module: string | undefined): unknown {
  const kind = frame.field(at)
  if (kind === CauseKind.Aborted) return frame.value()
  const error = kind >= CauseKind.Died ? threadEnded(frame, at, module) : cancelled(kind)
  error.stack = `${error.name}: ${error.message}`
  return error
}

function cancelled(kind: number): WakepoolError {
  if (kind === CauseKind.Closed) return closed('The call was cancelled')
  if (kind === CauseKind.Orphaned) return orphaned()
  return new WakepoolError(
    'ERR_WAKEPOOL_TIMEOUT',
    'The call did not finish within its timeout, and was cancelled. Allow more time, or do less in one call.',
  )
}

function threadEnded(frame: Frame, at: number, module: string | undefined): WakepoolError {
  const [isLoad, exitCode] = [frame.field(at) === CauseKind.Load, frame.field(at + 2)]
  const stoppedFor = frame.field(at + 3) === 1 ? frame.field(at + 1) : undefined
  const thrown = frame.length === 0 ? undefined : { cause: frame.value() }
  const how = thrown === undefined ? explain(stoppedFor, exitCode) : describe(thrown.cause)
  const advice = isLoad && module !== undefined ? missingModuleAdvice(module) : undefined
  const error = isLoad
    ? new WakepoolError(
        'ERR_WAKEPOOL_LOAD',
        `${module ?? 'The thread'} did not load: ${how}${advice ? `\n${advice}` : ''}`,
        thrown,
      )
    : new WakepoolError('ERR_WAKEPOOL_WORKER_DIED', `The thread ended: ${how}`, thrown)
  return Number.isNaN(exitCode) ? error : Object.assign(error, { exitCode })
}

function describe(thrown: unknown): string {
  const error = thrown as Error | undefined
  return typeof error?.message === 'string' ? `${error.name}: ${error.message}` : inspect(thrown)
}

function explain(stoppedFor: number | undefined, exitCode: number): string {
  if (stoppedFor === Reason.Stopped) {
    return 'it was stopped, because a cancelled call outlasted its grace. Have calls watch currentCall(), or raise grace.'
  }
  if (stoppedFor !== undefined)
    return 'it was stopped, because its teardown did not finish in time.'
  if (!Number.isNaN(exitCode)) {
    return `it exited with code ${exitCode}. Return or throw instead of calling process.exit().`
  }
  return 'it gave no reason. It may have reached its heap limit: check resourceLimits and execArgv.'
}
