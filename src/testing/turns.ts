// Each step needs a macrotask of its own, so that ticks and microtasks drain before the next in
// Node's own order. Node drains them between the immediates of one turn of its loop too, and a
// batch of those costs a quarter of as many turns.

import { setImmediate } from '../clock.js'

const BATCH = 128
/** The most turns to wait for a chain of real immediates. It may be waiting for the run. */
const MAX_WAIT = 100

/** Node links the immediates that wait for its next turn. */
interface Queued {
  _idlePrev?: unknown
  _idleNext?: unknown
}

interface Stepper {
  /** Returns false to get no more calls. Must not throw. */
  step(): boolean
  /** Until the next step, all code that runs is someone else's. */
  pause(): void
}

export function takeTurns(stepper: Stepper): void {
  let left = BATCH
  let mark: Queued | undefined
  function turn(): void {
    if (left === 0) return
    mark ??= setImmediate(() => {}) as Queued
    if (mark._idleNext) {
      // The last step called a `setImmediate` that was captured before the run, as many packages do.
      left = 0
      waitForImmediates(stepper, MAX_WAIT)
    } else if (--left === 0) {
      stepper.pause()
      takeTurns(stepper)
    } else if (!stepper.step()) {
      left = 0
    }
  }
  for (let i = 0; i < BATCH; i++) setImmediate(turn)
}

function waitForImmediates(stepper: Stepper, turns: number): void {
  const own = setImmediate(() => {
    if (behindOthers && turns > 0) waitForImmediates(stepper, turns - 1)
    else takeTurns(stepper)
  })
  const behindOthers = Boolean((own as Queued)._idlePrev)
}
