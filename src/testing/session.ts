// Executes a body as often as an explorer asks, with the globals replaced meanwhile.

import { types } from 'node:util'
import { setImmediate } from '../clock.js'
import { native } from '../native.js'
import { isTask, runAsync } from '../task/index.js'
import { current, enter, leave } from './current.js'
import { Execution } from './execution.js'
import { replaceGlobals } from './globals.js'
import { raceError } from './report.js'
import { makeSim } from './sim.js'
import { takeTurns } from './turns.js'
import type { Body, Exploration } from './types.js'

const Progress = native.ExplorerProgress

/** Settles when all the sessions so far have. */
let previous: Promise<unknown> = Promise.resolve()

/**
 * Waits for the thread's other sessions, and then takes the explorer that `open` gives to its end.
 * A failure names `given` as its schedule, if the user gave one.
 */
export function session(body: Body, open: () => number, given?: string): Promise<Exploration> {
  if (current !== undefined) {
    throw new TypeError('One exploration runs at a time, so a body cannot start another')
  }
  const result = previous.then(async () => {
    // vitest swaps `process.nextTick` as a test starts, and swaps it back a tick later.
    await new Promise((resolve) => setImmediate(resolve))
    using cleanUp = new DisposableStack()
    const explorer = cleanUp.adopt(open(), native.explorerClose)
    const v1 = native.explorerVersion(explorer) === 1
    replaceGlobals(cleanUp, v1)

    const { progress, reported } = await drive(body, explorer, v1)
    const runs = native.explorerRuns(explorer)
    const exhausted = progress === Progress.Exhausted
    if (exhausted || progress === Progress.Passed) return { runs, exhausted }
    const schedule = given ?? native.explorerSchedule(explorer)
    throw raceError(reported, { runs, schedule, repeats: progress === Progress.Failed })
  })
  previous = result.then(ignore, ignore)
  return result
}

function ignore(): void {}

interface Ending {
  progress: number
  reported: Execution
}

function drive(body: Body, explorer: number, v1: boolean): Promise<Ending> {
  const { promise, resolve, reject } = Promise.withResolvers<Ending>()
  let execution: Execution | undefined
  let found: Execution | undefined

  /** Returns whether the explorer wants another execution. */
  function finish(ended: Execution): boolean {
    const { failure, trace } = ended
    const text = failure && trace.map(({ at, label }) => `${at} ${label}`).join('\n')
    const progress = native.explorerFinish(explorer, failure?.kind, text)
    if (progress === Progress.Found) found = ended
    if (progress === Progress.Found || progress === Progress.Again) return true
    resolve({ progress, reported: progress === Progress.Failed ? ended : (found ?? ended) })
    return false
  }

  function resume(): void {
    if (execution !== undefined) enter(execution)
  }

  function takeTurn(): boolean {
    try {
      resume()
      if (execution?.takeTurn()) return true
      if (execution === undefined || finish(execution)) {
        enter((execution = new Execution(explorer, v1)))
        start(execution, body)
        return true
      }
    } catch (error) {
      reject(error)
    }
    leave()
    return false
  }

  takeTurns({ takeTurn, pause: leave, resume })
  return promise
}

function start(execution: Execution, body: Body): void {
  const fail = (error: unknown) => execution.fail('throw', error)
  try {
    let result: unknown = body(makeSim(execution))
    if (isTask(result)) {
      const controller = new AbortController()
      execution.dropBody = () => controller.abort()
      result = runAsync(result, { signal: controller.signal })
    } else if (types.isGeneratorObject(result)) {
      throw new TypeError('The body gave an async generator, which nothing would run')
    }
    Promise.resolve(result).then(() => (execution.settled = true), fail)
  } catch (error) {
    fail(error)
  }
}
