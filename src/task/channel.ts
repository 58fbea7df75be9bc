// A value stays in the channel until its receiver is polled, and with its sender until that is, so
// dropping either loses nothing and sends nothing. Meanwhile a turn keeps its place.

import { checkLimit } from '../check.js'
import { WakepoolError } from '../errors.js'
import type { Fiber } from './fiber.js'
import { Leaf } from './leaf.js'
import { Queue } from './queue.js'
import { SUSPENSION, type Suspension, type Task } from './task.js'

/** A place in a `Line`. */
class Ticket {
  readonly fiber: Fiber
  /** It has left the line with a value or a free slot set aside, and its fiber has been woken. */
  called = false
  previous: Ticket | undefined = undefined
  next: Ticket | undefined = undefined

  constructor(fiber: Fiber) {
    this.fiber = fiber
  }
}

/** The tasks that wait for values, or those that wait for room: first come, first served. */
class Line {
  /** How many tickets have been called, and have not yet left. */
  called = 0
  private first: Ticket | undefined = undefined
  private last: Ticket | undefined = undefined

  join(fiber: Fiber): Ticket {
    const ticket = new Ticket(fiber)
    ticket.previous = this.last
    if (this.last === undefined) this.first = ticket
    else this.last.next = ticket
    return (this.last = ticket)
  }

  leave(ticket: Ticket): void {
    if (ticket.called) this.called--
    else this.unlink(ticket)
  }

  /** Calls tickets until `supply` are out. */
  call(supply: number): void {
    for (let ticket; this.called < supply && (ticket = this.first) !== undefined;) {
      this.unlink(ticket)
      ticket.called = true
      this.called++
      ticket.fiber.wake()
    }
  }

  private unlink(ticket: Ticket): void {
    const { previous, next } = ticket
    if (previous === undefined) this.first = next
    else previous.next = next
    if (next === undefined) this.last = previous
    else next.previous = previous
    ticket.previous = ticket.next = undefined
  }
}

class State<T> {
  readonly capacity: number
  readonly values = new Queue<T>()
  readonly senders = new Line()
  readonly receivers = new Line()
  closed = false

  constructor(capacity: number) {
    this.capacity = capacity
  }

  trySend(value: T): boolean {
    if (this.closed) throw closed('Send before closing it.')
    if (this.values.size + this.senders.called >= this.capacity) return false
    this.values.push(value)
    this.callReceivers()
    return true
  }

  callSenders(): void {
    this.senders.call(this.closed ? Infinity : this.capacity - this.values.size)
  }

  /** The rest learn of a close only when it is empty: one that was called may yet be dropped. */
  callReceivers(): void {
    const { size } = this.values
    this.receivers.call(size === 0 && this.closed ? Infinity : size)
  }
}

function closed(advice: string): WakepoolError {
  return new WakepoolError('ERR_WAKEPOOL_CLOSED', `The channel is closed. ${advice}`)
}

class Send<T> extends Leaf<void> {
  private readonly state: State<T>
  private value: T | undefined
  private ticket: Ticket | undefined = undefined

  constructor(state: State<T>, value: T) {
    super()
    this.state = state
    this.value = value
  }

  poll(fiber: Fiber): void | Suspension {
    const { state, ticket } = this
    if (ticket !== undefined) {
      if (!ticket.called) return SUSPENSION
      state.senders.leave(ticket)
    }
    if (state.trySend(this.value as T)) return (this.value = this.ticket = undefined)
    this.ticket = state.senders.join(fiber)
    return SUSPENSION
  }

  override drop(): void {
    this.state.senders.leave(this.ticket!)
    this.value = this.ticket = undefined
    this.state.callSenders()
  }
}

class Receive<T> extends Leaf<T> {
  private readonly state: State<T>
  private ticket: Ticket | undefined = undefined

  constructor(state: State<T>) {
    super()
    this.state = state
  }

  poll(fiber: Fiber): T | Suspension {
    const { state, ticket } = this
    const { values, receivers } = state
    if (ticket !== undefined) {
      if (!ticket.called) return SUSPENSION
      receivers.leave(ticket)
      this.ticket = undefined
    }
    // A ticket that was called finds nothing if `drain` came first.
    if (values.size > (ticket === undefined ? receivers.called : 0)) {
      const value = values.shift()
      if (state.closed) state.callReceivers()
      else state.callSenders()
      return value
    }
    if (state.closed && values.size === 0) throw closed('It has no more values: stop receiving.')
    this.ticket = receivers.join(fiber)
    return SUSPENSION
  }

  override drop(): void {
    this.state.receivers.leave(this.ticket!)
    this.ticket = undefined
    this.state.callReceivers()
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
    state.callSenders()
    state.callReceivers()
    return values
  }

  /** Ends sending. Receivers get what it holds, and then `ERR_WAKEPOOL_CLOSED`. */
  close(): void {
    const state = this.#state
    state.closed = true
    state.callSenders()
    state.callReceivers()
  }
}
