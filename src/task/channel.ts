// A value stays with its sender until that is polled, and in the channel until its receiver is. So a
// dropped sender sends nothing, and a dropped receiver loses nothing. Between a waiter's wake and
// its poll, a slot or a value is reserved for it, so that no newcomer overtakes it.

import { checkLimit } from '../check.js'
import { WakepoolError } from '../errors.js'
import type { Fiber } from './fiber.js'
import { Leaf } from './leaf.js'
import { Queue } from './queue.js'
import { SUSPENSION, type Suspension, type Task } from './task.js'

/** A `send` or a `receive`. While it waits, it is a link in a `WaitList`. */
abstract class Waiter<T, Result> extends Leaf<Result> {
  declare protected readonly state: State<T>
  /** The task that waits here, if it does. */
  declare fiber: Fiber | undefined
  /** It has left the list with a value or a free slot reserved, and its fiber has been woken. */
  declare notified: boolean
  declare earlier: Waiter<T, Result> | undefined
  declare later: Waiter<T, Result> | undefined

  constructor(state: State<T>) {
    super()
    this.state = state
    this.fiber = this.earlier = this.later = undefined
    this.notified = false
  }
}

/** The tasks that wait for values, or those that wait for room: first come, first served. */
class WaitList<T, Result> {
  /** How many waiters have been notified, and have not yet left. */
  reserved = 0
  private first: Waiter<T, Result> | undefined = undefined
  private last: Waiter<T, Result> | undefined = undefined

  join(waiter: Waiter<T, Result>, fiber: Fiber): Suspension {
    waiter.fiber = fiber
    waiter.earlier = this.last
    if (this.last === undefined) this.first = waiter
    else this.last.later = waiter
    this.last = waiter
    return SUSPENSION
  }

  leave(waiter: Waiter<T, Result>): void {
    if (waiter.notified) this.reserved--
    else this.unlink(waiter)
    waiter.fiber = undefined
    waiter.notified = false
  }

  /** Wakes waiters until `available` values or slots are reserved. */
  notify(available: number): void {
    for (let waiter; (waiter = this.first) !== undefined && this.reserved < available;) {
      this.unlink(waiter)
      waiter.notified = true
      this.reserved++
      waiter.fiber!.wake()
    }
  }

  private unlink(waiter: Waiter<T, Result>): void {
    const { earlier, later } = waiter
    if (earlier === undefined) this.first = later
    else earlier.later = later
    if (later === undefined) this.last = earlier
    else later.earlier = earlier
    waiter.earlier = waiter.later = undefined
  }
}

class State<T> {
  readonly capacity: number
  readonly values = new Queue<T>()
  readonly senders = new WaitList<T, void>()
  readonly receivers = new WaitList<T, T>()
  closed = false

  constructor(capacity: number) {
    this.capacity = capacity
  }

  trySend(value: T): boolean {
    if (this.closed) throw closed('Send before closing it.')
    if (this.values.size + this.senders.reserved >= this.capacity) return false
    this.values.push(value)
    this.receivers.notify(this.values.size)
    return true
  }

  /** Wakes those who can go on. */
  notify(): void {
    const { size } = this.values
    this.senders.notify(this.closed ? Infinity : this.capacity - size)
    // The rest learn of a close only when it is empty: one that was notified may yet be dropped.
    this.receivers.notify(this.closed && size === 0 ? Infinity : size)
  }
}

function closed(advice: string): WakepoolError {
  return new WakepoolError('ERR_WAKEPOOL_CLOSED', `The channel is closed. ${advice}`)
}

class Send<T> extends Waiter<T, void> {
  private value: T | undefined

  constructor(state: State<T>, value: T) {
    super(state)
    this.value = value
  }

  poll(fiber: Fiber): void | Suspension {
    const { state } = this
    if (this.notified) state.senders.leave(this)
    else if (this.fiber !== undefined) return SUSPENSION
    if (!state.trySend(this.value as T)) return state.senders.join(this, fiber)
    this.value = undefined
  }

  override drop(): void {
    this.value = undefined
    this.state.senders.leave(this)
    this.state.notify()
  }
}

class Receive<T> extends Waiter<T, T> {
  poll(fiber: Fiber): T | Suspension {
    const { state, notified } = this
    const { values, receivers } = state
    if (notified) receivers.leave(this)
    else if (this.fiber !== undefined) return SUSPENSION
    // One that was notified finds nothing if `drain` came first.
    if (values.size > (notified ? 0 : receivers.reserved)) {
      const value = values.shift()
      if (state.closed) state.notify()
      else state.senders.notify(state.capacity - values.size)
      return value
    }
    if (state.closed && values.size === 0) throw closed('It has no more values: stop receiving.')
    return receivers.join(this, fiber)
  }

  override drop(): void {
    this.state.receivers.leave(this)
    this.state.notify()
  }
}

/**
 * A queue between tasks on one thread.
 *
 * @example
 * const lines = new Channel<string>(16)
 * yield* lines.send('hello')
 * const line = yield* lines.receive()
 */
export class Channel<T = unknown> {
  readonly #state: State<T>

  /** `capacity` is how many values it holds before `send` waits: 1 or more. */
  constructor(capacity: number = Infinity) {
    this.#state = new State(checkLimit('capacity', capacity))
  }

  /** A task that waits for room, and adds the value. If it is dropped, nothing is sent. */
  send(value: T): Task<void> {
    return new Send(this.#state, value)
  }

  /** A task that waits for a value, and takes it. If it is dropped, no value is lost. */
  receive(): Task<T> {
    return new Receive(this.#state)
  }

  /** Adds the value now, or returns false if the channel is full. Throws if it is closed. */
  trySend(value: T): boolean {
    return this.#state.trySend(value)
  }

  /** Takes all the values that are there now. */
  drain(): T[] {
    const state = this.#state
    const values: T[] = []
    while (state.values.size > 0) values.push(state.values.shift())
    state.notify()
    return values
  }

  /** Ends sending. Receivers get what it holds, and then `ERR_WAKEPOOL_CLOSED`. */
  close(): void {
    this.#state.closed = true
    this.#state.notify()
  }
}
