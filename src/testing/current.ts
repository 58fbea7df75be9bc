// Whose code is running. Between an execution's turns, the event loop serves the rest of the
// process, such as the test runner, which must see real time and keep its own errors.

import type { EventEmitter } from 'node:events'
import { simulate } from '../task/index.js'
import type { Execution } from './execution.js'

/** The execution that the running code belongs to, if any. */
export let current: Execution | undefined

const emitter: EventEmitter = process
const catchers = Object.entries({
  unhandledRejection: (reason: unknown) => current?.fail('unhandled rejection', reason),
  uncaughtException: (error: unknown) => current?.fail('uncaught exception', error),
}).map(([event, catcher]) => ({ event, catcher, others: [] as Function[] }))

/** All code from here on belongs to `execution`, and so do its uncaught errors. */
export function enter(execution: Execution): void {
  if (current === execution) return
  if (current === undefined) {
    // A test runner's own listeners would fail the test at the first error, so they are set aside.
    for (const one of catchers) {
      one.others = emitter.rawListeners(one.event)
      emitter.removeAllListeners(one.event).on(one.event, one.catcher)
    }
  }
  simulate((current = execution))
}

/** All code from here on belongs to the rest of the process. */
export function leave(): void {
  if (current === undefined) return
  simulate((current = undefined))
  for (const { event, catcher, others } of catchers) {
    emitter.off(event, catcher)
    for (const other of others.reverse()) emitter.prependListener(event, other as () => void)
  }
}
