import { WakepoolError } from '../errors.js'
import { block, canWake } from '../reactor.js'
import { FakeSource } from './fake-source.js'
import type { Failure } from './fiber.js'
import { claim } from './leaf.js'
import { enter } from './poll.js'
import { Run } from './run.js'
import { PAUSE, POLL, Scheduler } from './scheduler.js'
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
  return runBlocking(task, false)
}

/** Runs a task to its end, and polls it again at once whenever it is pending, woken or not. */
export function runLoop<T>(task: TaskLike<T>): Outcome<T> {
  return runBlocking(task, true)
}

function runBlocking<T>(task: TaskLike<T>, spins: boolean): Outcome<T> {
  const iterator = claim('task', task, true)
  if (iterator instanceof FakeSource) return iterator.runAlone(spins) as Outcome<T>

  let outcome: Outcome<T> | undefined
  let failure: Failure
  const run = new Run<T>(
    new Scheduler(true, spins),
    iterator,
    (given) => (outcome = given),
    (error) => (failure = { error }),
  )
  const outer = enter(run.root)
  try {
    run.poll()
    while (!run.over) {
      const step = run.scheduler.step()
      if (step === POLL) run.poll()
      else wait(run, step === PAUSE)
    }
  } catch (error) {
    run.abandon(error)
  } finally {
    enter(outer)
  }
  if (failure !== undefined) throw failure.error
  return outcome!
}

/** Serves this thread's pools, and unless it `pauses`, waits for them or for a timer. */
function wait<T>(run: Run<T>, pauses: boolean): void {
  const { simulation, spins } = run.scheduler
  const ms = pauses ? 0 : run.scheduler.nextTimer()
  // Outside the `try`: a drop that overflows the stack cannot be taken up by a second one.
  if (ms === Infinity && !canWake()) return run.stop(deadlock(), true)
  try {
    if (ms < Infinity && simulation !== undefined) simulation.block(ms)
    else block(spins ? 0 : ms)
  } catch (error) {
    run.stop(error, false)
  }
}

function deadlock(): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_DEADLOCK',
    'The task is pending, and no timer, pool call or other task is left that could wake it. ' +
      'If its wake comes from the event loop, run it with runAsync.',
  )
}
