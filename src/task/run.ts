import { CHOSEN, DROPPED, Fiber, RETURNED, type Ending, type Observer } from './fiber.js'
import { abort, pollTree } from './poll.js'
import type { Scheduler } from './scheduler.js'
import { supersede } from './stack.js'
import type { Outcome } from './task.js'

/** One task on one executor. The executors differ only in how they wait between its polls. */
export class Run<T> implements Observer {
  readonly scheduler: Scheduler
  readonly root: Fiber
  over = false
  private readonly resolve: (outcome: Outcome<T>) => void
  private readonly reject: (error: unknown) => void
  private stopped: { reason: unknown } | undefined = undefined

  constructor(
    scheduler: Scheduler,
    iterator: Iterator<unknown>,
    resolve: (outcome: Outcome<T>) => void,
    reject: (error: unknown) => void,
  ) {
    this.scheduler = scheduler
    this.root = new Fiber(scheduler, undefined, 0, iterator, this)
    this.resolve = resolve
    this.reject = reject
    scheduler.setRoot(this.root)
  }

  poll(): void {
    this.root.flags |= CHOSEN
    pollTree(this.root)
  }

  /** Drops the task, and fails with `reason`. If `blames`, its stack shows where the task stood. */
  stop(reason: unknown, blames: boolean): void {
    if (this.over) return
    this.stopped ??= { reason }
    abort(this.root, blames ? reason : undefined)
  }

  /** Ends a run whose executor itself threw, as it may when the stack is nearly full. */
  abandon(error: unknown): void {
    if (!this.over) this.scheduler.close()
    this.over = true
    this.reject(error)
  }

  ended(_root: Fiber, how: Ending, result: unknown): void {
    this.over = true
    const polls = this.scheduler.close()
    const { stopped } = this
    if (how === RETURNED) this.resolve({ value: result as T, polls })
    else if (how === DROPPED) this.reject(stopped!.reason)
    else this.reject(stopped === undefined ? result : supersede(stopped.reason, result))
  }
}
