import { native } from '../native.js'
import { closed, streamClosed, timedOut } from '../wire/failures.js'
import { Inbound } from '../wire/inbound.js'
import * as Kind from '../wire/kind.js'
import { Answers } from './answers.js'
import type { Call } from './call.js'
import type { Crew } from './crew.js'
import type { Ledger } from './ledger.js'
import { Parcels } from './parcels.js'
import type { Thread } from './thread.js'

interface Waiter {
  resolve(): void
  reject(error: unknown): void
}

/** Acts on the messages that reach a pool's owner. */
export class Receiver {
  readonly inbound = new Inbound()
  readonly answers: Answers
  readonly parcels: Parcels
  /** Above 0 while a message is being handled. */
  depth = 0
  /** Callers of `ready`. */
  readonly awaitingThreads: Waiter[] = []
  /** By the id of a cancelled call, who waits for its thread to be done with it. */
  readonly awaitingEnd = new Map<number, (failure?: { error: unknown }) => void>()

  readonly #pool: number
  readonly #ledger: Ledger
  readonly #crew: Crew

  constructor(pool: number, ledger: Ledger, crew: Crew) {
    this.#pool = pool
    this.#ledger = ledger
    this.#crew = crew
    this.answers = new Answers(pool, crew)
    this.parcels = new Parcels(pool, ledger, crew)
  }

  /** Handles one batch, and returns whether there was any. May be entered again from user code. */
  receive(collect: boolean): boolean {
    const { inbound } = this
    if (!inbound.advance()) {
      while (!inbound.filled(native.poolReceive(this.#pool, inbound.buffer, collect)));
      if (!inbound.advance()) return false
    }
    this.depth++
    try {
      do {
        if (inbound.kind === Kind.RETURNED || inbound.kind === Kind.THREW) this.#settle()
        else this.#handle()
      } while (inbound.advance())
    } finally {
      this.depth--
    }
    return true
  }

  #value(): unknown {
    const { inbound } = this
    return inbound.value(inbound.hasParcel ? this.#crew.get(inbound.worker)?.port : undefined)
  }

  #skip(): void {
    this.inbound.skip(this.#crew.get(this.inbound.worker)?.port)
  }

  #settle(): void {
    const { call: id, detail: weight, kind } = this.inbound
    const call = this.#ledger.take(id)
    const onEnd = call === undefined ? this.awaitingEnd.get(id) : undefined
    if (call === undefined && onEnd === undefined) return this.#skip()
    let failed = kind === Kind.THREW
    let value: unknown
    try {
      value = this.#value()
    } catch (error) {
      failed = true
      value = error
    }
    if (call === undefined) {
      onEnd!(failed ? { error: value } : undefined)
    } else if (failed) {
      this.#ledger.totals.failed++
      call.reject(value, true)
    } else {
      this.#ledger.totals.completed++
      call.resolve(value, weight)
    }
  }

  #handle(): void {
    const { kind, call: id, worker, detail } = this.inbound
    const crew = this.#crew
    switch (kind) {
      case Kind.YIELDED:
        return this.#passOn(this.#ledger.calls.get(id), detail, worker)
      case Kind.OUTPUT:
        process[detail === 1 ? 'stdout' : 'stderr'].write(this.#value() as string | Uint8Array)
        return
      case Kind.ASK:
        return this.answers.serve(this.inbound, this.#ledger.calls.get(id))
      case Kind.WANT_PARCEL:
        return this.parcels.postWanted()
      case Kind.TIMED_OUT:
        return this.#cancelled(id, timedOut)
      case Kind.CLOSED:
        return this.#cancelled(id, streamClosed)
      case Kind.LOST:
        return this.#lost(this.#ledger.take(id), crew.culprit(worker))
      case Kind.START:
        return crew.start(worker)
      case Kind.STOP:
        return crew.get(worker)?.stopAfter(detail)
      case Kind.ALL_READY:
        return this.awaitingThreads.splice(0).forEach((waiter) => waiter.resolve())
      case Kind.LAST_WORDS:
        crew.get(worker)!.thrown = { cause: this.#value() }
        crew.get(worker)!.loaded = detail === 1
        return
      case Kind.EXIT:
        crew.get(worker)!.exitCode = detail | 0
        return
      case Kind.DIED:
        return crew.lost(worker, 'working', detail > 0)
      case Kind.LOAD_FAILED:
        crew.lost(worker, 'loading', detail > 0 || this.awaitingThreads.length > 0)
        return this.failAwaitingThreads(crew.culprit(worker))
    }
  }

  #passOn(call: Call | undefined, weight: number, worker: number): void {
    if (call === undefined) return this.#skip()
    call.yielded(this.#value(), weight, worker)
  }

  #cancelled(id: number, reason: () => Error): void {
    const call = this.#ledger.take(id)
    if (call === undefined) return
    this.#ledger.totals.cancelled++
    call.reject(reason(), true)
  }

  #lost(call: Call | undefined, thread: Thread): void {
    if (call === undefined) return
    this.#ledger.totals.failed++
    const reject = (): void => call.reject(thread.error(), true)
    if (call.blocking) reject()
    else thread.whenExplained(reject)
  }

  /** Rejects `ready`, for a thread's failure or else for a close. */
  failAwaitingThreads(thread?: Thread): void {
    for (const waiter of this.awaitingThreads.splice(0)) {
      if (thread) thread.whenExplained(() => waiter.reject(thread.error()))
      else waiter.reject(closed('The threads will not get ready'))
    }
  }
}
