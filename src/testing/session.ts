// Runs a body as often as a search asks, with the globals replaced meanwhile.

import { types } from 'node:util'
import { setImmediate } from '../clock.js'
import { isTask, runAsync } from '../task/index.js'
import { catchErrors, current, releaseErrors, setCurrent } from './current.js'
import { installGlobals } from './globals.js'
import { Run } from './run.js'
import { makeSim } from './sim.js'
import { takeTurns } from './turns.js'
import type { Body } from './types.js'

/** Yields an explorer whose run has begun, and is given that run once it is over. */
export type Search<T> = Generator<number, T, Run>

/** Settles when all the sessions so far have. */
let line: Promise<unknown> = Promise.resolve()

/** Waits for the thread's other sessions, and then carries out a search. */
export function session<T>(body: Body, search: Search<T>): Promise<T> {
  if (current !== undefined) {
    throw new TypeError('One exploration runs at a time, so a body cannot start another')
  }
  const result = line.then(async () => {
    // vitest swaps `process.nextTick` as a test starts, and swaps it back a tick later.
    await new Promise((resolve) => setImmediate(resolve))
    const restore = installGlobals()
    try {
      return await drive(body, search)
    } finally {
      restore()
    }
  })
  line = result.then(ignore, ignore)
  return result
}

function ignore(): void {}

function pause(): void {
  setCurrent(undefined)
  releaseErrors()
}

function drive<T>(body: Body, search: Search<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    let run: Run | undefined
    function step(): boolean {
      catchErrors()
      setCurrent(run)
      try {
        if (run?.step()) return true
        setCurrent(undefined)
        const next = search.next(run!)
        if (!next.done) {
          setCurrent((run = new Run(next.value)))
          start(run, body)
          return true
        }
        resolve(next.value)
      } catch (error) {
        reject(error)
      }
      pause()
      return false
    }
    takeTurns({ step, pause })
  })
}

function start(run: Run, body: Body): void {
  const fail = (error: unknown) => run.fail('throw', error)
  try {
    let result: unknown = body(makeSim(run))
    if (isTask(result)) {
      const controller = new AbortController()
      run.dropBody = () => controller.abort()
      result = runAsync(result, { signal: controller.signal })
    } else if (types.isGeneratorObject(result)) {
      throw new TypeError('The body gave an async generator, which nothing would run')
    }
    Promise.resolve(result).then(() => (run.settled = true), fail)
  } catch (error) {
    fail(error)
  }
}
