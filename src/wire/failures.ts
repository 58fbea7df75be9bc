// The failures that both a call's thread and its caller report.

import { WakepoolError } from '../errors.js'

export function timedOut(): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_TIMEOUT',
    'The call did not finish within its timeout, and was cancelled. Allow more time, or do less in one call.',
  )
}

export function closed(what: string): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_CLOSED',
    `${what}, because its pool or actor is closed. Finish with it before close(), or make a new one.`,
  )
}

export function streamClosed(): WakepoolError {
  return closed('The paused stream was ended')
}
