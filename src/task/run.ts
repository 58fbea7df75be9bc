import type { AsyncResource } from 'node:async_hooks'
import { native } from '../native.js'
import { buffer, Change, Slot } from './binding.js'
import { type Ending, Fiber, type Observer } from './fiber.js'
import { cancel } from './poll.js'
import { simulation } from './simulation.js'
import { supersede } from './stack.js'
import type { Outcome } from './task.js'

/** One task on one executor, with all that it spawns. */
export abstract class Run implements Observer {
  readonly handle: number
  /** Whether its executor is `runTask` or `runLoop`. */
  readonly blocks: boolean
  /** Whether it is `runLoop`. */
  readonly spins: boolean
  readonly simulation = simulation
  readonly root: Fiber
  /** By id. Only the run holds them, so a run that nothing can wake is collected whole. */
  readonly fibers: (Fiber | undefined)[]
  /** The async context of the executor's caller, once something needs it. */
  context: AsyncResource | undefined = undefined
  /** From then on, its handle may be another run's. */
  over = false
  private readonly freeIds: number[] = []
  private stopped: { reason: unknown } | undefined = undefined

  constructor(iterator: Iterator<unknown>, eventLoop: number | undefined, spins: boolean) {
    this.blocks = eventLoop === undefined
    this.spins = spins
    this.root = new Fiber(this, native.ROOT_TASK, iterator, this, undefined)
    this.fibers = [this.root]
    this.handle = native.runCreate(eventLoop, spins, simulation !== undefined)
  }

  protected abstract resolve(outcome: Outcome<unknown>): void
  protected abstract reject(error: unknown): void

  /** Leaves a change for the next call into Rust, so a poll costs one call however much it wakes. */
  post(change: number, fiber: Fiber, argument = 0): void {
    if (this.over || fiber.iterator === undefined) return
    if (Slot.Changes + buffer[Slot.Used]! + 4 > buffer.length) native.taskFlush()
    const used = buffer[Slot.Used]!
    const at = Slot.Changes + used
    buffer[at] = change
    buffer[at + 1] = this.handle
    buffer[at + 2] = fiber.id
    buffer[at + 3] = argument
    buffer[Slot.Used] = used + 4
  }

  /** Gives a child to a fiber that waits at a combinator. */
  spawn<Key>(
    parent: Fiber,
    iterator: Iterator<unknown>,
    observer: Observer<Key>,
    key: Key,
    change: number = Change.Spawn,
  ): Fiber {
    const id = this.freeIds.pop() ?? this.fibers.length
    const child = new Fiber(this, id, iterator, observer, key)
    this.post(change, parent, id)
    return (this.fibers[id] = child)
  }

  /** Forgets a fiber that has ended, and tells its observer. */
  end(fiber: Fiber, how: Ending, result: unknown): void {
    if (fiber !== this.root) {
      this.post(Change.End, fiber)
      this.fibers[fiber.id] = undefined
      this.freeIds.push(fiber.id)
    }
    fiber.iterator = undefined
    fiber.observer.ended(fiber.key, how, result)
  }

  /** Drops the task, and fails with `reason`. If `blames`, its stack shows where the task stood. */
  stop(reason: unknown, blames: boolean): void {
    this.stopped ??= { reason }
    cancel(this.root, true, blames ? reason : undefined)
  }

  /** Ends a run whose executor itself threw, as it may when the stack is nearly full. */
  abandon(error: unknown): void {
    if (!this.over) this.close()
    this.reject(error)
  }

  ended(_key: unknown, how: Ending, result: unknown): void {
    if (this.over) return
    const polls = this.close()
    const { stopped } = this
    if (how === 'returned') this.resolve({ value: result, polls })
    else if (how === 'dropped') this.reject(stopped!.reason)
    else this.reject(stopped === undefined ? result : supersede(stopped.reason, result))
  }

  /** Frees the Rust side, and returns the count of polls. */
  protected close(): number {
    const polls = native.runClose(this.handle)
    this.over = true
    return polls
  }

  /** Call before anything in Rust that reads the time. */
  syncClock(): void {
    if (this.simulation !== undefined) native.runSetClock(this.handle, this.simulation.now())
  }
}
