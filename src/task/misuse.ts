// The errors for things that are not tasks.

import { inspect } from 'node:util'
import { WakepoolError } from '../errors.js'
import { tagOf } from './task.js'

/** Whether a value is a promise, an async function or an async generator. */
export function isAsync(value: unknown): boolean {
  const tag = tagOf(value)
  if (tag === 'GeneratorFunction') return false
  if (tag === 'AsyncFunction' || tag === 'AsyncGenerator') return true
  return tag === 'AsyncGeneratorFunction' || typeof (value as Promise<0>)?.then === 'function'
}

/** The error for async code where a task should be. */
export function metAsync(blocks: boolean): Error {
  if (!blocks) {
    return new TypeError(
      'A promise or an async function is not a task. Wrap it: fromPromise((signal) => promise)',
    )
  }
  return new WakepoolError(
    'ERR_WAKEPOOL_NEEDS_EVENT_LOOP',
    'runTask and runLoop block the thread, so no promise can settle while they wait. ' +
      "Use fromPromise under runAsync, or run the async code on another thread with a pool's runSync.",
  )
}

/** The error for a generator that used `yield`. */
export function yieldedData(value: unknown, blocks: boolean): Error {
  if (blocks && isAsync(value)) return metAsync(true)
  const shown = inspect(value, { depth: -1, maxArrayLength: 5, maxStringLength: 80 })
  return new TypeError(
    `A task yielded ${shown}. Wait for a task with yield*, not yield, and for a promise with ` +
      "yield* fromPromise(…). To get a generator's values from a pool, use its stream method.",
  )
}

export function ranBefore(): TypeError {
  return new TypeError('A task runs once, and this one has been run before. Make a new one.')
}
