// Whether a call's outcome is one that its plan allows. Each function names the outcome, or throws.

import assert from 'node:assert/strict'
import { payloads } from './values.mjs'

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
  const allowed = {
    TIMEOUT: timeout,
    WORKER_DIED: deaths && exposed,
    CLOSED: late || (life.closing && close.force),
    QUEUE_FULL: options.maxQueue < Infinity && life.starts[id] === 0,
  }
  const code = error?.code?.replace('ERR_WAKEPOOL_', '')
  if (!allowed[code]) throw new Error(`Call ${id} of ${target} failed wrongly`, { cause: error })
  if (target === 'exit' && code === 'WORKER_DIED' && life.starts[id] === 1)
    life.output.checkLogged(id)
  return code
}
