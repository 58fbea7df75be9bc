// Whether a call's outcome is one that its plan allows. Each function names the outcome, or throws.

import assert from 'node:assert/strict'
import { payloads } from './values.mjs'

/** Targets that end their thread, or share it with other calls even at a concurrency of 1. */
const EXPOSED = ['exit', 'crash', 'relayAndExit', 'longStream']

export const isForced = (close) => close.force || 'timeout' in close

export function judgeResult(life, { id, target, way, payload }, result) {
  assert.deepEqual(result, [id, payloads[payload](id)])
  assert.equal(life.starts[id], 1, `Call ${id} did not start once`)
  // A handle's result does not wait for the owner, who writes the output.
  if (target === 'log' && way !== 'handle') life.output.checkLogged(id)
  if (target === 'append') life.output.expectInFile(id)
  return 'returned'
}

/** `late` says that the pool may have been closing when it was given the call. */
export function judgeFailure(life, { id, target, way }, error, { signal, timeout, late }) {
  if (signal?.aborted && error === id) return 'aborted'
  if (target === 'fail' && error?.id === id) return 'threw'
  const { options, close, deaths } = life.plan
  const exposed = options.concurrency > 1 || way === 'handle' || EXPOSED.includes(target)
  const started = life.starts[id] > 0
  const allowed = {
    TIMEOUT: timeout,
    WORKER_DIED: deaths && exposed,
    CLOSED: late || (life.closing && (isForced(close) || (close.cancelQueued && !started))),
    QUEUE_FULL: options.maxQueue < Infinity && !started,
  }
  const code = error?.code?.replace('ERR_WAKEPOOL_', '')
  if (!allowed[code]) throw new Error(`Call ${id} of ${target} failed wrongly`, { cause: error })
  // A relay's death says nothing of the call that it made.
  if (target === 'exit' && way !== 'handle' && code === 'WORKER_DIED' && started)
    life.output.checkLogged(id)
  return code
}
