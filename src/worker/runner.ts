import { types } from 'node:util'
import { encodeThrown } from '../codec/index.js'
import { loadApi } from '../files.js'
import { native } from '../native.js'
import { attend, type Driver } from '../reactor.js'
import { isTask } from '../task/task.js'
import { streamClosed, timedOut } from '../wire/failures.js'
import { discardParcel } from '../wire/inbound.js'
import * as Kind from '../wire/kind.js'
import { Asks } from './asks.js'
import { type CurrentCall, encodeResult } from './current.js'
import type { Link } from './link.js'
import { Running } from './running.js'
import { dropOwnFrames } from './stacks.js'
import { produce, type StreamHost } from './stream.js'
import type { Targets } from './targets.js'

const { then } = Promise.prototype
const resolved = Promise.resolve(undefined)
const NOTHING = 0

/** What a thread does about the messages that concern its life, not its calls. */
interface Lifecycle {
  construct(args: unknown[]): void
  exit(): void
}

/** Takes calls from the pool, runs them, and sends back how they ended. */
export class Runner implements Driver, StreamHost {
  readonly holding = true
  /**
   * Set when a call suspends, since only the pool knows whether there is room for another. Asking
   * waits for the microtasks: the call may be one away from its end, or from heavy work.
   */
  urgent = false
  readonly link: Link
  readonly asks: Asks

  readonly #concurrency: number
  readonly #lifecycle: Lifecycle
  readonly #suspended = new Map<number, Running>()
  #targets: Targets | undefined
  /** The call whose code is on the stack, where that is known. */
  #current: Running | undefined
  #pausedStreams = 0

  constructor(link: Link, concurrency: number, lifecycle: Lifecycle) {
    this.link = link
    this.asks = new Asks(link)
    this.#concurrency = concurrency
    this.#lifecycle = lifecycle
  }

  /** From now on the thread takes calls. */
  open(targets: Targets): void {
    this.#targets = targets
    native.seatLoaded(this.link.seat)
    this.urgent = true
    attend()
  }

  get expecting(): boolean {
    if (this.urgent || this.asks.size > 0) return true
    return this.#suspended.size - this.#pausedStreams < this.#concurrency
  }

  currentCall(): CurrentCall | undefined {
    return this.#current?.view(this)
  }

  tick(): number {
    return this.link.inbound.trim()
  }

  /** A blocked thread starts no call: it could not run one to its end. */
  turn(blocked: boolean): boolean {
    if (blocked) return this.#serve(false)
    this.urgent = false
    void resolved.then(this.serveCalls)
    return false
  }

  readNotices(): void {
    this.#serve(false)
  }

  /**
   * Each frame under a target adds half a microsecond to every error that it makes. So this is
   * bound, not wrapped, it runs as a microtask, and `#serve` calls the target itself.
   */
  readonly serveCalls = this.#serve.bind(this, true)

  /** Handles messages until there is none. Each step gives what was written for the next. */
  #serve(takeCalls: boolean, written = this.link.next(takeCalls)): boolean {
    if (written === NOTHING) return false
    const { inbound, callPort } = this.link
    while (this.#reachCall(written, takeCalls)) {
      const { kind, detail: number } = inbound
      const call = (this.#current = new Running(inbound.call))
      let result
      try {
        const args = inbound.value(callPort) as unknown[]
        const { value, holder } = (call.target = this.#targets!.get(number, args))
        result =
          typeof value === 'function'
            ? Reflect.apply(value, holder, args)
            : this.#invokeLater(call, args)
        result = kind === Kind.STREAM ? produce(this, call, result) : this.#drive(call, result)
      } catch (error) {
        this.#current = undefined
        written = this.#fail(call, error)
        continue
      }
      this.#current = undefined
      written = this.#conclude(call, result)
    }
    if (takeCalls) attend()
    return true
  }

  /** Handles notices until `inbound` holds a call. False if the messages run out first. */
  #reachCall(written: number, takeCalls: boolean): boolean {
    const { inbound } = this.link
    for (; written !== NOTHING; written = this.link.next(takeCalls)) {
      if (!(inbound.filled(written) && inbound.advance())) continue
      if (inbound.kind <= Kind.STREAM) return true
      this.#notice()
    }
    return false
  }

  /** Calls a target that is still the promise of a function. */
  async #invokeLater(call: Running, args: unknown[]): Promise<unknown> {
    const target = call.target!
    const value = await target.resolve()
    return call.cancelled || this.within(call, () => Reflect.apply(value, target.holder, args))
  }

  /** Returns a result as it is, and whatever stands for a later one as a promise. */
  #drive(call: Running, result: unknown): unknown {
    if (typeof result !== 'object' || result === null) return result
    if (result instanceof Promise && types.isPromise(result)) return result
    if (typeof (result as PromiseLike<unknown>).then === 'function') return Promise.resolve(result)
    if (isTask(result)) {
      return loadApi()
        .runAsync(result, { signal: call.signal })
        .then(({ value }) => value)
    }
    if (!types.isGeneratorObject(result)) return result
    throw new TypeError('The target is an async generator: read its values with stream().')
  }

  /** Goes on with a call whose promise has resolved. */
  #resolved(call: Running, value: unknown): number {
    let result = value
    try {
      if (typeof value === 'object') result = this.within(call, () => this.#drive(call, value))
    } catch (error) {
      return this.#fail(call, error)
    }
    return this.#conclude(call, result)
  }

  #conclude(call: Running, result: unknown): number {
    return result instanceof Promise ? this.#suspend(call, result) : this.#succeed(call, result)
  }

  #suspend(call: Running, result: Promise<unknown>): number {
    try {
      then.call(
        result,
        (value) => this.#ended(this.#resolved(call, value)),
        (error) => this.#ended(this.#fail(call, error)),
      )
    } catch (error) {
      // A subclass's constructor has thrown.
      return this.#fail(call, error)
    }
    call.suspended = true
    this.#suspended.set(call.id, call)
    this.urgent = true
    attend()
    return NOTHING
  }

  #ended(written: number): void {
    attend()
    this.#serve(true, written)
  }

  #succeed(call: Running, value: unknown): number {
    this.#end(call)
    try {
      return this.link.finish(Kind.RETURNED, call.id, encodeResult(value))
    } catch (error) {
      return this.#fail(call, error)
    }
  }

  #fail(call: Running, error: unknown): number {
    this.#end(call)
    dropOwnFrames(error)
    try {
      const explained = call.target?.explain(error) ?? error
      return this.link.finish(Kind.THREW, call.id, encodeThrown(explained))
    } catch (unsendable) {
      return this.link.finish(Kind.THREW, call.id, encodeThrown(unsendable))
    }
  }

  #end(call: Running): void {
    call.ended = true
    // `finish` follows, and asks.
    this.urgent = false
    if (call.suspended) this.#suspended.delete(call.id)
  }

  #notice(): void {
    const { inbound } = this.link
    const { kind, call: id, detail } = inbound
    const call = this.#current?.id === id ? this.#current : this.#suspended.get(id)
    switch (kind) {
      case Kind.CANCEL:
        call?.cancel(inbound.value(undefined), this.asks)
        break
      case Kind.TIMED_OUT:
        call?.cancel(timedOut(), this.asks)
        break
      case Kind.CLOSED:
        call?.cancel(streamClosed(), this.asks)
        break
      case Kind.RESUME:
        this.#pausedStreams--
        call?.resume?.()
        break
      case Kind.ANSWER:
      case Kind.REBUFF:
        this.asks.settle(detail, kind === Kind.REBUFF, inbound.value(this.link.port))
        break
      case Kind.UNHEARD:
        this.asks.settle(detail, true, AbortSignal.abort().reason, true)
        break
      case Kind.DISCARD:
        discardParcel(this.link.callPort)
        break
      case Kind.CONSTRUCT:
        this.#lifecycle.construct(inbound.value(this.link.port) as unknown[])
        break
      case Kind.EXIT:
        this.#lifecycle.exit()
    }
  }

  within<T>(call: Running, code: () => T): T {
    const outer = this.#current
    this.#current = call
    try {
      return code()
    } finally {
      this.#current = outer
    }
  }

  paused(): void {
    this.#pausedStreams++
    this.urgent = true
    attend()
  }
}
