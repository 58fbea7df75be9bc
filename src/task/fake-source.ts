import { checkCount, checkOptions, checkString, wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { block } from '../reactor.js'
import { Channel } from './channel.js'
import type { Fiber } from './fiber.js'
import { Leaf } from './leaf.js'
import { SUSPENSION, type Outcome, type Suspension } from './task.js'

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
  // The Rust future is remade from this count for each call, so there is nothing to free.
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
    return this.#remaining
  }

  /** @internal */
  poll(fiber: Fiber): string | Suspension {
    const remaining = fiber.scheduler.pollSource(fiber, this.#remaining)
    if (remaining < 0) return this.#finish()
    this.#remaining = remaining
    return SUSPENSION
  }

  /** @internal With no generator to step, the whole run stays in Rust but for serving pools. */
  runAlone(spins: boolean): Outcome<string> {
    for (let polls = 0; ; block(0)) {
      const run = native.sourceRun(this.#remaining, spins)
      polls += run.polls
      this.#remaining = run.remaining
      if (run.ended) return { value: this.#finish(), polls }
    }
  }

  #finish(): string {
    if (this.#channel?.trySend(this.#name) !== false) return this.#name
    throw new WakepoolError(
      'ERR_WAKEPOOL_QUEUE_FULL',
      `The channel of FakeSource ${JSON.stringify(this.#name)} is full. Give it more capacity.`,
    )
  }
}
