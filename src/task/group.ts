import { AsyncResource } from 'node:async_hooks'
import { wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import { Change } from './binding.js'
import { Combinator } from './combinator.js'
import type { Ending, Fiber } from './fiber.js'
import { claim, Leaf, rethrow } from './leaf.js'
import { isAsync } from './misuse.js'
import { cancel } from './poll.js'
import { SUSPENSION, type Suspension, type Task, type TaskLike } from './task.js'

/** A task for the result of a group's child. Dropping this task leaves the child running. */
export interface Child<T> extends Task<T> {
  /** Drops the child, unless it has ended. Waiting for it then throws `ERR_WAKEPOOL_CANCELLED`. */
  cancel(): void
}

/** What a `group`'s body is given. */
export interface Group {
  /** Starts a child. Its first poll comes when the task that calls this suspends or ends. */
  spawn<T>(task: TaskLike<T>): Child<T>
}

class JoinHandle<T> extends Leaf<T> implements Child<T> {
  declare private ending: Ending | undefined
  /** The child's fiber until it ends, and then its value or error. */
  declare fiberOrResult: unknown
  declare private waiter: Fiber | undefined

  constructor() {
    super()
    this.ending = this.fiberOrResult = this.waiter = undefined
  }

  settle(how: Ending, result: unknown): void {
    this.ending = how
    this.fiberOrResult = result
    this.waiter?.run.post(Change.WakeNow, this.waiter)
  }

  poll(fiber: Fiber): T | Suspension {
    this.waiter = this.ending === undefined ? fiber : undefined
    if (this.ending === undefined) return SUSPENSION
    const result = this.fiberOrResult
    this.fiberOrResult = undefined
    if (this.ending === 'returned') return result as T
    if (this.ending === 'threw') rethrow(result)
    throw new WakepoolError(
      'ERR_WAKEPOOL_CANCELLED',
      'This child was cancelled, so it has no result. Do not wait for it, or catch this error.',
    )
  }

  override drop(): void {
    this.waiter = undefined
  }

  /** A child's failure drops the task that waits here. The error's stack should still show it. */
  protected override blame(): unknown {
    return this.ending === 'threw' ? this.fiberOrResult : super.blame()
  }

  cancel(): void {
    if (this.ending !== undefined) return
    const fiber = this.fiberOrResult as Fiber
    const failure = fiber.run.context!.runInAsyncScope(cancel, undefined, fiber, false)
    if (failure !== undefined) throw failure.error
  }
}

/** Each child is known by its handle. The body has none. */
class GroupTask<T> extends Combinator<T, JoinHandle<unknown> | undefined> {
  private body: ((group: Group) => unknown) | undefined

  constructor(body: (group: Group) => unknown) {
    super()
    this.body = body
  }

  protected start(parent: Fiber): void {
    const { run } = parent
    const body = this.body!
    this.body = undefined
    // A child may be cancelled from any async context.
    run.context ??= new AsyncResource('wakepool.task')
    const group: Group = { spawn: (task) => this.spawn(task) }
    const task = isAsync(body) ? body : () => body(group)
    run.spawn(parent, claim('body', task, run.blocks), this, undefined, Change.SpawnBody)
  }

  override ended(handle: JoinHandle<unknown> | undefined, how: Ending, result: unknown): void {
    super.ended(handle, how, result)
    handle?.settle(how, result)
  }

  protected returned(handle: JoinHandle<unknown> | undefined, value: unknown): void {
    if (handle === undefined) this.result = value
  }

  private spawn<Value>(task: TaskLike<Value>): Child<Value> {
    const { parent } = this
    if (parent === undefined) {
      throw new TypeError('This group has ended, and no child may outlive it. Start a new group.')
    }
    const handle = new JoinHandle<Value>()
    const { run } = parent
    handle.fiberOrResult = run.spawn(parent, claim('task', task, run.blocks), this, handle)
    return handle
  }
}

/**
 * Runs `body`, which may spawn children, and gives its value when it and all of them have ended.
 * A failure drops the rest and is thrown. No child outlives the group.
 *
 * @example
 * const page = yield* group(function* (g) {
 *   const spinner = g.spawn(spin())
 *   const page = yield* load(url)
 *   spinner.cancel()
 *   return page
 * })
 */
export function group<T>(body: (group: Group) => Task<T>): Task<T> {
  if (typeof body !== 'function') throw wrongType('body', 'a generator function', body)
  return new GroupTask(body)
}
