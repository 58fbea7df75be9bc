// From what a target returns to its result: promises, tasks, streams and `around`.

import { types } from 'node:util'
import { WakepoolError } from '../errors.js'
import { loadApi } from '../files.js'
import { native } from '../native.js'
import { isTask, tagOf, type Task } from '../task/task.js'
import type { Executor } from './current.js'
import { host, type Running, within } from './running.js'
import { produce } from './stream.js'
import type { Target } from './targets.js'

const { Stream } = native.CallKind
const BLOCKING_NESTED = native.Flag.Blocking | native.Flag.Nested

const isBlockedOn = (call: Running): boolean => (call.flags & BLOCKING_NESTED) === BLOCKING_NESTED

function needsEventLoop(call: Running): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_NEEDS_EVENT_LOOP',
    `${JSON.stringify(call.target!.name)} gives a promise or a generator, which a blocked thread cannot finish. ` +
      'In a target, await run() or split() for it, instead of blocking.',
  )
}

/** A generator has no mark of the copy whose leaves it yields. That is the module's, if it has its own. */
function executorOf(value: object): Executor | undefined {
  const other = host.executors.find((each) => each.isTask(value))
  return other ?? (isTask(value) ? (loadApi() as unknown as Executor) : undefined)
}

/** Whether an object stands for a later result. */
export function isLater(result: object): boolean {
  const isThenable =
    result instanceof Promise || typeof (result as PromiseLike<unknown>).then === 'function'
  return (
    isThenable ||
    isTask(result) ||
    tagOf(result) === 'AsyncGenerator' ||
    (host.executors.length > 0 && executorOf(result) !== undefined)
  )
}

/** The promise of the result that such an object stands for. */
export function drive(call: Running, later: object): Promise<unknown> {
  const isPromise = later instanceof Promise && types.isPromise(later)
  if (isBlockedOn(call)) {
    if (isPromise) later.catch(() => {})
    throw needsEventLoop(call)
  }
  if (isPromise) return later
  if (typeof (later as PromiseLike<unknown>).then === 'function') return Promise.resolve(later)
  const executor = executorOf(later)
  if (executor === undefined)
    throw new TypeError('The target is an async generator: read its values with stream().')
  return executor
    .runAsync(later as Task<unknown>, { signal: call.signal })
    .then(({ value }) => value)
}

/** Calls a target that is still the promise of a function. */
async function invokeLater(call: Running, args: unknown[]): Promise<unknown> {
  const target = call.target!
  const value = await target.resolve()
  return call.cancelled || within(call, () => Reflect.apply(value, target.holder, args))
}

/** Calls any target. For a stream, the result is a promise of its end. */
export function invoke(call: Running, args: unknown[]): unknown {
  const { value, holder, wasPromised } = call.target!
  if (isBlockedOn(call) && (typeof value !== 'function' || wasPromised)) throw needsEventLoop(call)
  const result =
    typeof value === 'function' ? Reflect.apply(value, holder, args) : invokeLater(call, args)
  return call.kind === Stream ? produce(call, result) : result
}

/** Calls `around` in the target's place. */
export function invokeAround(around: Target, call: Running, args: unknown[]): unknown {
  const finish = (result: unknown): unknown =>
    typeof result === 'object' && result !== null && isLater(result)
      ? within(call, () => drive(call, result)).then(finish)
      : result
  const next = (): unknown => finish(within(call, () => invoke(call, args)))
  const { value, holder } = around
  if (typeof value === 'function') return Reflect.apply(value, holder, [next])
  return around
    .resolve()
    .then((resolved) => within(call, () => Reflect.apply(resolved, holder, [next])))
}
