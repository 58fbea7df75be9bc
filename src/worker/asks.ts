import { checkArgs, checkString } from '../check.js'
import { encodeArgs } from '../codec/index.js'
import { native } from '../native.js'
import { attend, block } from '../reactor.js'
import { ASK } from '../wire/kind.js'
import type { Link } from './link.js'

interface Request {
  call: number
  settle(failed: boolean, value: unknown, cancelled: boolean): void
}

/**
 * This thread's requests to run `main` functions. The pool is told which of them are being
 * waited for, so that a blocked owner can tell when it is what everything waits on.
 */
export class Asks {
  readonly #link: Link
  readonly #pending = new Map<number, Request>()
  #last = 0

  constructor(link: Link) {
    this.#link = link
  }

  get size(): number {
    return this.#pending.size
  }

  ask(call: number, name: unknown, args: unknown): Promise<unknown> {
    const { seat } = this.#link
    let state: 'unawaited' | 'awaited' | 'settled' = 'unawaited'
    const answer = new Answer((resolve, reject) => {
      this.#send(name, args, {
        call,
        settle(failed, value, cancelled) {
          if (state === 'awaited') native.seatAwaitAnswers(seat, call, -1)
          state = 'settled'
          if (cancelled) answer.silence()
          if (failed) reject(value)
          else resolve(value)
        },
      })
    })
    answer.chain.onAwait = () => {
      if (state !== 'unawaited') return
      state = 'awaited'
      native.seatAwaitAnswers(seat, call, 1)
    }
    attend()
    return answer
  }

  askSync(call: number, name: unknown, args: unknown): unknown {
    const { seat } = this.#link
    let outcome: { failed: boolean; value: unknown } | undefined
    this.#send(name, args, { call, settle: (failed, value) => (outcome = { failed, value }) })
    native.seatAwaitAnswers(seat, null, 1)
    while (outcome === undefined) block(Infinity)
    native.seatAwaitAnswers(seat, null, -1)
    if (outcome.failed) throw outcome.value
    return outcome.value
  }

  #send(name: unknown, args: unknown, request: Request): void {
    const encoded = encodeArgs([checkString('name', name), ...checkArgs(args)])
    this.#last = (this.#last + 1) >>> 0
    this.#link.tell(ASK, request.call, this.#last, encoded)
    this.#pending.set(this.#last, request)
  }

  settle(number: number, failed: boolean, value: unknown, cancelled = false): void {
    const request = this.#pending.get(number)
    this.#pending.delete(number)
    request?.settle(failed, value, cancelled)
  }

  /** Fails the requests of a cancelled call. */
  cancel(call: number, reason: unknown): void {
    for (const [number, request] of this.#pending) {
      if (request.call === call) this.settle(number, true, reason, true)
    }
  }
}

/** A promise that, with all those chained on it, knows when something waits for a value. */
class Answer extends Promise<unknown> {
  chain: { onAwait?(): void; readonly links: Answer[] } = { links: [this] }

  override then<A = unknown, B = never>(
    onValue?: ((value: unknown) => A | PromiseLike<A>) | null,
    onError?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const next = super.then(onValue, onError)
    const link = next as Promise<unknown> as Answer
    link.chain = this.chain
    this.chain.links.push(link)
    if (onValue) this.chain.onAwait?.()
    return next
  }

  /** Cancelling a call must not end its thread over a promise that nobody awaits. */
  silence(): void {
    for (const link of this.chain.links.splice(0)) link.catch(() => {})
  }
}
