import { DROPPING, Family, THREW } from './fiber.js'
import type { Ending, Failure, Fiber, Observer } from './fiber.js'
import { Leaf, rethrow } from './leaf.js'
import { dropChildren, pollTree } from './poll.js'
import { supersede } from './stack.js'
import { SUSPENSION, type Suspension } from './task.js'

/** Children get their fibers this many at a time, so that most of a crowd's are collected young. */
export const BATCH = 1024

/**
 * A task with children. Its first poll adds them. `pollTree` then polls them, and comes back to it
 * only when the family is closed: by the first failure, by `decide`, or because none is left.
 */
export abstract class Combinator<T> extends Leaf<T> implements Observer {
  declare protected family: Family | undefined
  declare protected result: unknown
  declare private failed: boolean

  constructor() {
    super()
    this.family = this.result = undefined
    this.failed = false
  }

  /** Called at the first poll. */
  protected abstract start(family: Family): void

  /** Hears of a child that returned, while the family is open. */
  protected abstract returned(child: Fiber, value: unknown): void

  /** Makes the outcome, on the waiting task's stack. */
  protected conclude(result: unknown): T {
    return result as T
  }

  /** Spawns up to `BATCH` of the children that have yet to start. */
  protected spawnMore(_family: Family): void {}

  /** Lets go of the children that have yet to start. */
  protected discardRest(): void {}

  review(family: Family): void {
    this.spawnMore(family)
    if (family.first === undefined) family.closed = true
  }

  ended(child: Fiber, how: Ending, result: unknown): void {
    if (this.family!.closed) return
    if (how === THREW) this.fail(result)
    else this.returned(child, result)
  }

  poll(fiber: Fiber): T | Suspension {
    const family = this.family ?? this.open(fiber)
    // A generator that is being dropped cannot be resumed, so the children are polled from here.
    if ((fiber.flags & DROPPING) !== 0) {
      for (let child; (child = family.nextToPoll()) !== undefined;) pollTree(child)
    }
    if (!family.closed) {
      fiber.children = family
      return SUSPENSION
    }

    const { result, failed } = this
    const failure = this.close(fiber)
    if (failure === undefined) return failed ? rethrow(result) : this.conclude(result)
    return rethrow(failed ? supersede(result, failure.error) : failure.error)
  }

  override drop(fiber: Fiber): void {
    const failure = this.close(fiber)
    if (failure !== undefined) throw failure.error
  }

  protected decide(result: unknown): void {
    this.result = result
    this.family!.closed = true
  }

  protected fail(error: unknown): void {
    this.failed = true
    this.decide(error)
  }

  private open(fiber: Fiber): Family {
    const family = (this.family = new Family(fiber, this))
    try {
      this.start(family)
    } catch (error) {
      this.close(fiber)
      throw error
    }
    return family
  }

  private close(fiber: Fiber): Failure {
    const family = this.family!
    dropChildren(family)
    this.discardRest()
    this.family = this.result = fiber.children = undefined
    return family.failure
  }
}
