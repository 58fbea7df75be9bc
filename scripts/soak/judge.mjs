// Whether a call's outcome is one that its plan allows. Each function names the outcome, or throws.

import assert from 'node:assert/strict'
import { payloads } from './values.mjs'

export const isForced = (close) => close.force || 'timeout' in close

export function judgeResult(life, { id, target, payload }, result) {
  assert.deepEqual(result, [id, payloads[payload](id)])
  assert.equal(life.starts[id], 1, `Call ${id} did not start once`)
  life.output.returned(target, id)
  return 'returned'
}

/** `late` says that the pool may have been closing when it was given the call. */
export function judgeFailure(life, { id, target }, error, { signal, timeout, late }) {
  if (signal?.aborted && error === id) return 'aborted'
  if (target === 'fail' && error?.id === id) return 'threw'
  const { options, close, deaths } = life.plan
  // A thread takes a bystander with it only if it has several calls, as it has beside a paused stream.
  const exposed = options.concurrency > 1 || ['exit', 'crash', 'longStream'].includes(target)
  const started = life.starts[id] > 0
  const allowed = {
    TIMEOUT: timeout,
    WORKER_DIED: deaths && exposed,
    CLOSED: late || (life.closing && (isForced(close) || (close.cancelQueued && !started))),
    QUEUE_FULL: options.maxQueue < Infinity && !started,
  }
  const code = error?.code?.replace('ERR_WAKEPOOL_', '')
  if (!allowed[code]) throw new Error(`Call ${id} of ${target} failed wrongly`, { cause: error })
  if (target === 'exit' && code === 'WORKER_DIED' && started) life.output.checkLogged(id)
  return code
}
