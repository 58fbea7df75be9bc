// Those who wait for a place in a pool's queue, in order.

import { unwatch, watch } from '../call/pending.js'
import { closed } from '../message/failures.js'
import { counts, schedulePoll } from '../message/inbox.js'
import type { Watcher } from '../signals.js'

interface Waiter extends Watcher {
  signal: AbortSignal | undefined
  /** Keeps the pool from being collected. */
  holder: object
  resolve(): void
}

export class Room {
  readonly #waiters = new Set<Waiter>()
  readonly #promiseRoom: (() => boolean) | undefined
  #isClosed = false

  /** `promiseRoom` takes a place if there is one. A queue without a limit has none to take. */
  constructor(promiseRoom: (() => boolean) | undefined) {
    this.#promiseRoom = promiseRoom
  }

  wait(signal: AbortSignal | undefined, holder: object): Promise<void> {
    if (this.#promiseRoom === undefined)
      throw new TypeError('room() needs a maxQueue: without one, there is always room')
    if (this.#isClosed) throw closed('There will be no room')
    if (signal?.aborted) throw signal.reason
    return new Promise((resolve, reject) => {
      const waiter: Waiter = {
        signal,
        holder,
        resolve,
        aborted: (reason) => (this.#remove(waiter), reject(reason)),
      }
      if (signal !== undefined) watch(signal, waiter)
      counts.holds++
      if (this.#waiters.add(waiter).size === 1) this.offer()
      schedulePoll()
    })
  }

  /** Call when there may be room. */
  offer(): void {
    for (const waiter of this.#waiters) {
      if (!this.#promiseRoom!()) return
      this.#remove(waiter)
      waiter.resolve()
    }
  }

  close(): void {
    this.#isClosed = true
    for (const waiter of this.#waiters) waiter.aborted(closed('There will be no room'))
  }

  #remove(waiter: Waiter): void {
    this.#waiters.delete(waiter)
    if (waiter.signal !== undefined) unwatch(waiter.signal, waiter)
    counts.holds--
    schedulePoll()
  }
}
