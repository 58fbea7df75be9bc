import { AsyncResource } from 'node:async_hooks'
import { wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import { Combinator } from './combinator.js'
import { RETURNED, THREW, type Ending, type Family, type Fiber, type Observer } from './fiber.js'
import { claim, Leaf, rethrow } from './leaf.js'
import { isAsync } from './misuse.js'
import { cancel } from './poll.js'
import { PENDING, type Pending, type Task, type TaskLike } from './task.js'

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

class Spawned<T> extends Leaf<T> implements Child<T>, Observer {
  /** Cleared when it ends. */
  private fiber: Fiber | undefined
  private waiter: Fiber | undefined = undefined
  private how: Ending = RETURNED
  private result: unknown = undefined

  constructor(family: Family, iterator: Iterator<unknown>) {
    super()
    this.fiber = family.spawn(iterator, this)
  }

  ended(fiber: Fiber, how: Ending, result: unknown): void {
    this.fiber = undefined
    this.how = how
    this.result = result
    ;(fiber.siblings!.rule as GroupTask<unknown>).ended(fiber, how, result)
    fiber.parent!.resume()
    this.waiter?.resume()
  }

  poll(fiber: Fiber): T | Pending {
    this.waiter = this.fiber && fiber
    if (this.waiter !== undefined) return PENDING
    const { result } = this
    this.result = undefined
    if (this.how === RETURNED) return result as T
    if (this.how === THREW) rethrow(result)
    throw new WakepoolError(
      'ERR_WAKEPOOL_CANCELLED',
      'This child was cancelled, so it has no result. Do not wait for it, or catch this error.',
    )
  }

  override drop(): void {
    this.waiter = undefined
  }

  /** A child's failure drops the task that waits for it, which is the time to take its chain. */
  protected override blame(): unknown {
    return this.how === THREW ? this.result : super.blame()
  }

  cancel(): void {
    const { fiber } = this
    if (fiber === undefined) return
    const failure = fiber.scheduler.context!.runInAsyncScope(cancel, undefined, fiber)
    if (failure !== undefined) throw failure.error
  }
}

class GroupTask<T> extends Combinator<T> {
  private body: ((group: Group) => unknown) | undefined

  constructor(body: (group: Group) => unknown) {
    super()
    this.body = body
  }

  protected start(family: Family): void {
    const body = this.body!
    this.body = undefined
    const { scheduler } = family.parent
    // A child may be cancelled from any async context.
    scheduler.context ??= new AsyncResource('wakepool.task')
    const group: Group = { spawn: (task) => this.spawn(task) }
    const task = isAsync(body) ? body : () => body(group)
    family.host = family.spawn(claim('body', task, scheduler.blocks), this)
  }

  protected returned(child: Fiber, value: unknown): void {
    if (child === this.family!.host) this.result = value
  }

  private spawn<Value>(task: TaskLike<Value>): Child<Value> {
    const { family } = this
    if (family === undefined || family.closed) {
      throw new TypeError('This group has ended, and no child may outlive it. Start a new group.')
    }
    const child = new Spawned<Value>(family, claim('task', task, family.parent.scheduler.blocks))
    family.parent.resume()
    return child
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
