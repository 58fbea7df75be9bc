import type { Asks } from './asks.js'
import type { CurrentCall } from './current.js'
import type { Target } from './targets.js'

/** What a call needs of the thread that runs it. */
export interface Host {
  readonly asks: Asks
  /** Handles the messages that need no slot, cancellations among them. */
  readNotices(): void
}

/** A call on this thread. What most calls never use is made on demand. */
export class Running {
  readonly id: number
  target: Target | undefined = undefined
  /** Whether it has outlived the message that started it. */
  suspended = false
  ended = false
  cancelled = false
  /** Goes on with a paused stream. */
  resume: (() => void) | undefined = undefined
  #reason: unknown = undefined
  #controller: AbortController | undefined = undefined
  #view: CurrentCall | undefined = undefined

  constructor(id: number) {
    this.id = id
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.cancelled) this.#controller.abort(this.#reason)
    return this.#controller.signal
  }

  cancel(reason: unknown, asks: Asks): void {
    this.cancelled = true
    this.#reason = reason
    if (asks.size > 0) asks.cancel(this.id, this.signal.reason)
    this.#controller?.abort(reason)
  }

  view(host: Host): CurrentCall {
    return (this.#view ??= new View(this, host))
  }
}

class View implements CurrentCall {
  readonly #call: Running
  readonly #host: Host

  constructor(call: Running, host: Host) {
    this.#call = call
    this.#host = host
  }

  get signal(): AbortSignal {
    this.#refresh()
    return this.#call.signal
  }

  get cancelled(): boolean {
    this.#refresh()
    return this.#call.cancelled
  }

  readonly main = <T>(name: string, args?: readonly unknown[]): Promise<T> => {
    const refusal = this.#refusal()
    if (refusal === undefined) return this.#host.asks.ask(this.#call.id, name, args) as Promise<T>
    const refused = Promise.reject(refusal.reason)
    refused.catch(() => {})
    return refused
  }

  readonly mainSync = <T>(name: string, args?: readonly unknown[]): T => {
    const refusal = this.#refusal()
    if (refusal !== undefined) throw refusal.reason
    return this.#host.asks.askSync(this.#call.id, name, args) as T
  }

  #refresh(): void {
    if (!this.#call.cancelled && !this.#call.ended) this.#host.readNotices()
  }

  #refusal(): { reason: unknown } | undefined {
    if (this.#call.cancelled) return this.#call.signal
    if (!this.#call.ended) return undefined
    return {
      reason: new TypeError('The call has ended: use its main functions before it returns.'),
    }
  }
}
