import { AsyncResource } from 'node:async_hooks'
import { wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import { BATCH, Combinator } from './combinator.js'
import { DROPPED, RETURNED, THREW } from './fiber.js'
import type { Ending, Family, Fiber, Observer } from './fiber.js'
import { claim, Leaf, rethrow } from './leaf.js'
import { isAsync } from './misuse.js'
import { cancel } from './poll.js'
import { Queue } from './queue.js'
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

const UNSTARTED = -1
const STARTED = -2

class Spawned<T> extends Leaf<T> implements Child<T>, Observer {
  declare private state: typeof UNSTARTED | typeof STARTED | Ending
  /** By state: its iterator, its fiber, and then its value or error. */
  declare private held: unknown
  declare private waiter: Fiber | undefined

  constructor(iterator: Iterator<unknown>) {
    super()
    this.state = UNSTARTED
    this.held = iterator
    this.waiter = undefined
  }

  /** False if it was cancelled first. */
  start(family: Family): boolean {
    if (this.state !== UNSTARTED) return false
    this.held = family.spawn(this.held as Iterator<unknown>, this)
    this.state = STARTED
    return true
  }

  ended(fiber: Fiber, how: Ending, result: unknown): void {
    ;(fiber.siblings!.rule as GroupTask<unknown>).ended(fiber, how, result)
    fiber.parent!.resume()
    this.settle(how, result)
  }

  poll(fiber: Fiber): T | Suspension {
    this.waiter = this.state < 0 ? fiber : undefined
    if (this.state < 0) return SUSPENSION
    const { held } = this
    this.held = undefined
    if (this.state === RETURNED) return held as T
    if (this.state === THREW) rethrow(held)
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
    return this.state === THREW ? this.held : super.blame()
  }

  cancel(): void {
    if (this.state === UNSTARTED) this.settle(DROPPED, undefined)
    if (this.state !== STARTED) return
    const fiber = this.held as Fiber
    const failure = fiber.scheduler.context!.runInAsyncScope(cancel, undefined, fiber)
    if (failure !== undefined) throw failure.error
  }

  private settle(how: Ending, result: unknown): void {
    this.state = how
    this.held = result
    this.waiter?.resume()
  }
}

class GroupTask<T> extends Combinator<T> {
  private body: ((group: Group) => unknown) | undefined
  private readonly unstarted = new Queue<Spawned<unknown>>()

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

  protected override spawnMore(family: Family): void {
    const { unstarted } = this
    for (let room = BATCH; room > 0 && unstarted.size > 0;) {
      if (unstarted.shift().start(family)) room--
    }
  }

  protected override discardRest(): void {
    while (this.unstarted.size > 0) this.unstarted.shift().cancel()
  }

  protected returned(child: Fiber, value: unknown): void {
    if (child === this.family!.host) this.result = value
  }

  private spawn<Value>(task: TaskLike<Value>): Child<Value> {
    const { family } = this
    if (family === undefined || family.closed) {
      throw new TypeError('This group has ended, and no child may outlive it. Start a new group.')
    }
    const child = new Spawned<Value>(claim('task', task, family.parent.scheduler.blocks))
    this.unstarted.push(child)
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
