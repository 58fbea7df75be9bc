import { checkCount, checkOptions, checkString, wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { Change } from './binding.js'
import { Channel } from './channel.js'
import type { Fiber } from './fiber.js'
import { Leaf } from './leaf.js'
import { SUSPENSION, type Suspension } from './task.js'

/** The options of a {@link FakeSource}. */
export interface FakeSourceOptions {
  /** How many polls are pending. */
  remaining: number
  /** Its value. */
  name: string
  /** Gets `name` when the source ends. It is an error if this is then full or closed. */
  channel?: (Channel & { trySend(name: string): boolean }) | undefined
}

const CHECKS = {
  remaining: (name: string, value: unknown) => checkCount(name, value, 0, Number.MAX_SAFE_INTEGER),
  name: checkString,
  channel(name: string, value: unknown): Channel {
    if (!(value instanceof Channel)) throw wrongType(name, 'a Channel', value)
    return value
  },
}

/**
 * A stand-in for I/O, with an exact count of polls: it is pending `remaining` times, waking itself
 * each time, and then gives `name`.
 *
 * @example
 * runTask(new FakeSource({ remaining: 4, name: 'disk' })) // { value: 'disk', polls: 5 }
 */
export class FakeSource extends Leaf<string> {
  // The Rust future lives in the task that waits for it, from the first poll to the last or a drop.
  #waiter: Fiber | undefined = undefined
  /** The count to start from, and later the count that the future left. */
  #remaining: number
  readonly #name: string
  readonly #channel: Channel | undefined

  /** Nothing happens until it is polled. */
  constructor(options: FakeSourceOptions) {
    super()
    const { remaining, name, channel } = checkOptions(options, CHECKS)
    this.#remaining = CHECKS.remaining('remaining', remaining)
    this.#name = CHECKS.name('name', name)
    this.#channel = channel
  }

  /** How many more polls will be pending. */
  get remaining(): number {
    const waiter = this.#waiter
    if (waiter === undefined || waiter.run.over) return this.#remaining
    return native.taskSourceRemaining(waiter.run.handle, waiter.id)
  }

  /** @internal Rust makes the later polls, and resumes the task only when the source has ended. */
  poll(fiber: Fiber): string | Suspension {
    const started = this.#waiter !== undefined
    if (!started && !native.taskAwaitSource(fiber.run.handle, fiber.id, this.#remaining)) {
      this.#waiter = fiber
      return SUSPENSION
    }
    this.#waiter = undefined
    this.#remaining = 0
    if (this.#channel?.trySend(this.#name) !== false) return this.#name
    throw new WakepoolError(
      'ERR_WAKEPOOL_QUEUE_FULL',
      `The channel of FakeSource ${JSON.stringify(this.#name)} is full. Give it more capacity.`,
    )
  }

  /** @internal */
  override drop(fiber: Fiber): void {
    this.#remaining = this.remaining
    this.#waiter = undefined
    fiber.run.post(Change.StopWaiting, fiber)
  }
}
