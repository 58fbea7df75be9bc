import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { block, canWake } from '../message/inbox.js'
import { Action } from './binding.js'
import type { Failure } from './fiber.js'
import { claim } from './leaf.js'
import { enter, poll } from './poll.js'
import { Run } from './run.js'
import type { Outcome, TaskLike } from './task.js'

/**
 * Runs a task to its end, and parks the thread whenever it waits for a wake.
 *
 * @example
 * runTask(function* () {
 *   yield* sleep(10)
 *   return 'rested'
 * }) // { value: 'rested', polls: 2 }
 */
export function runTask<T>(task: TaskLike<T>): Outcome<T> {
  return new BlockingRun(claim('task', task, true), undefined, false).complete() as Outcome<T>
}

/** Runs a task to its end, and polls it again at once whenever it is pending, woken or not. */
export function runLoop<T>(task: TaskLike<T>): Outcome<T> {
  return new BlockingRun(claim('task', task, true), undefined, true).complete() as Outcome<T>
}

class BlockingRun extends Run {
  private outcome: Outcome<unknown> | undefined = undefined
  private failure: Failure = undefined

  complete(): Outcome<unknown> {
    const outer = enter(this.root)
    try {
      for (let action = poll(this.root, true); !this.over; action = poll(this.root)) {
        if (action === Action.Wait) this.wait(native.runNextTimer(this.handle))
        else if (action === Action.Pause) this.wait(0)
      }
    } catch (error) {
      this.abandon(error)
    } finally {
      enter(outer)
    }
    if (this.failure !== undefined) throw this.failure.error
    return this.outcome!
  }

  protected resolve(outcome: Outcome<unknown>): void {
    this.outcome = outcome
  }

  protected reject(error: unknown): void {
    this.failure = { error }
  }

  /** Serves this thread's pools, and waits up to `ms` for them. */
  private wait(ms: number): void {
    // Outside the `try`: if this drop overflows the stack, a second `stop` could not finish it.
    if (ms === Infinity && !canWake()) return this.stop(deadlock(), true)
    try {
      if (ms < Infinity && this.simulation !== undefined) this.simulation.block(ms)
      else block(this.spins ? 0 : ms)
    } catch (error) {
      this.stop(error, false)
    }
  }
}

function deadlock(): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_DEADLOCK',
    'The task is pending, and no timer, pool call or other task is left that could wake it. ' +
      'If its wake comes from the event loop, run it with runAsync.',
  )
}
