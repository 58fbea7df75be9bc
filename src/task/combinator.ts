import { native } from '../native.js'
import { Action, Change } from './binding.js'
import { type Ending, type Failure, type Fiber, type Observer, UNWINDING } from './fiber.js'
import { Leaf, rethrow } from './leaf.js'
import { dropDescendants, poll } from './poll.js'
import { supersede } from './stack.js'
import { SUSPENSION, type Suspension } from './task.js'

const awaitChildren = native.rawAwaitChildren()

/**
 * A task with children, each known by a `Key`. Its first poll spawns them. Rust then has them
 * polled, and resumes the parent only when the outcome is decided, or when none is left.
 */
export abstract class Combinator<T, Key> extends Leaf<T> implements Observer<Key> {
  /** The fiber that waits here, from the first poll until the outcome is decided. */
  declare protected parent: Fiber | undefined
  declare protected result: unknown
  declare private state: 'new' | 'started' | 'failed'
  /** From dropping the children that were left. */
  declare private failure: Failure

  constructor() {
    super()
    this.parent = this.result = this.failure = undefined
    this.state = 'new'
  }

  /** How many pending polls end the wait. */
  protected get polls(): number {
    return Infinity
  }

  /** Spawns the first children. */
  protected abstract start(parent: Fiber): void

  /** Hears of a child that returned before the outcome was decided. */
  protected abstract returned(key: Key, value: unknown): void

  /** Makes the outcome, on the waiting task's stack. */
  protected conclude(result: unknown): T {
    return result as T
  }

  poll(fiber: Fiber): T | Suspension {
    if (this.state === 'new') {
      this.state = 'started'
      // From here on there may be children to drop, even if the stack overflows.
      fiber.awaited = this
      if (awaitChildren(fiber.run.handle, fiber.id, this.polls) === 0) {
        throw new RangeError(
          `Combinators nest more than ${native.MAX_TASK_DEPTH} deep. Is a recursion endless?`,
        )
      }
      try {
        this.start((this.parent = fiber))
      } catch (error) {
        this.fail(error)
      }
      // A generator that is being dropped cannot be resumed, so the children are polled from here.
      if ((fiber.flags & UNWINDING) === 0 || poll(fiber) !== Action.Resume) return SUSPENSION
      fiber.awaited = undefined
    }
    const { result, failure } = this
    const failed = this.state === 'failed'
    this.parent = this.result = this.failure = undefined
    if (failure === undefined) return failed ? rethrow(result) : this.conclude(result)
    return rethrow(failed ? supersede(result, failure.error) : failure.error)
  }

  ended(key: Key, how: Ending, result: unknown): void {
    if (this.parent === undefined) return
    if (how === 'threw') this.fail(result)
    else if (how === 'returned') this.returned(key, result)
  }

  close(): void {
    this.parent = undefined
  }

  dropChildren(fiber: Fiber): void {
    this.close()
    this.failure = dropDescendants(fiber)
  }

  override drop(fiber: Fiber): void {
    this.close()
    this.result = undefined
    const failure = dropDescendants(fiber)
    if (failure !== undefined) throw failure.error
  }

  protected decide(result: unknown): void {
    this.result = result
    this.parent?.run.post(Change.Close, this.parent)
    this.close()
  }

  private fail(error: unknown): void {
    this.state = 'failed'
    this.decide(error)
  }
}
