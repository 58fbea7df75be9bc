// Whose code is running. Between a run's turns the event loop serves the rest of the process, such
// as the test runner, which must see real time and keep its own errors.

import type { EventEmitter } from 'node:events'
import { simulate } from '../task/index.js'
import type { Run } from './run.js'

/** The run that the running code belongs to, if any. */
export let current: Run | undefined

const emitter: EventEmitter = process
const catchers = Object.entries({
  unhandledRejection: (reason: unknown) => current?.fail('unhandled rejection', reason),
  uncaughtException: (error: unknown) => current?.fail('uncaught exception', error),
}).map(([event, catcher]) => ({ event, catcher, others: [] as Function[] }))

let catching = false

export function setCurrent(run: Run | undefined): void {
  current = run
  simulate(run)
}

/** A test runner's own listeners would fail the test at the first error, so they step aside. */
export function catchErrors(): void {
  if (catching) return
  catching = true
  for (const one of catchers) {
    one.others = emitter.rawListeners(one.event)
    emitter.removeAllListeners(one.event).on(one.event, one.catcher)
  }
}

export function releaseErrors(): void {
  if (!catching) return
  catching = false
  for (const { event, catcher, others } of catchers) {
    emitter.off(event, catcher)
    for (const other of others.reverse()) emitter.prependListener(event, other as () => void)
  }
}
