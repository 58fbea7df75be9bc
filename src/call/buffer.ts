// What a map and a stream share: values that arrive by themselves, and an async iterator over them.

import { sliceIsOver, yieldToEventLoop } from '../message/inbox.js'
import { Call } from './pending.js'
import { rejection } from './stacks.js'

const DONE: IteratorReturnResult<undefined> = Object.freeze({ value: undefined, done: true })

/** Values on hand are read from microtasks, so the time slice is checked this often. */
const READS_PER_CHECK = 4

/** What `next` gives. A promise here is a rejection. */
type Step = IteratorResult<unknown, undefined> | Promise<never>

const unreachable = new FinalizationRegistry<BufferedCall>(
  (call) => void call.leave().catch(() => {}),
)

export abstract class BufferedCall extends Call {
  /** Each also holds the iterator, which must not be collected while it is awaited. */
  readonly #readers: { resolve: (step: Step) => void; iterator: object }[] = []
  /** Whatever `take` brings about, `#step` sees on its way out. */
  #taking = false
  #reads = 0
  #ending: { error: unknown; ours: boolean } | 'done' | undefined

  override get isOpenEnded(): boolean {
    return true
  }

  /** The next value, if one is ready. Never throws. */
  protected abstract take(): IteratorYieldResult<unknown> | undefined
  /** Whether `take` has given all that it will, now that the call has ended. */
  protected abstract isDrained(): boolean
  /** Stops the work, and drops what has not been read. */
  protected abstract abandon(): Promise<void>

  protected get ended(): boolean {
    return this.#ending !== undefined
  }

  /** Ends after the values that are left. */
  protected end(): void {
    this.#ending ??= 'done'
    this.notify()
  }

  /** Throws `error` after the values that are left, in place of any earlier ending. */
  protected fail(error: unknown, ours: boolean): void {
    this.#ending = { error, ours }
    this.notify()
  }

  /** Call when `take` may have something. */
  protected notify(): void {
    while (this.#readers.length > 0 && !this.#taking) {
      const step = this.#step()
      if (step === undefined) return
      this.#readers.shift()!.resolve(step)
    }
  }

  #step(): Step | undefined {
    this.#taking = true
    const value = this.take()
    this.#taking = false
    const ending = this.#ending
    if (value !== undefined || ending === undefined || !this.isDrained()) return value
    this.#ending = 'done'
    unreachable.unregister(this)
    return ending === 'done' ? DONE : rejection(ending.error, ending.ours)
  }

  next(iterator: object): Promise<IteratorResult<unknown, undefined>> {
    const yields = ++this.#reads % READS_PER_CHECK === 0 && sliceIsOver()
    if (yields) yieldToEventLoop(() => this.notify())
    const step = this.#readers.length === 0 && !yields ? this.#step() : undefined
    if (step !== undefined) return Promise.resolve(step)
    return new Promise((resolve) => this.#readers.push({ resolve, iterator }))
  }

  async leave(): Promise<IteratorResult<unknown, undefined>> {
    unreachable.unregister(this)
    const stopped = this.abandon()
    this.#ending = 'done'
    this.notify()
    await stopped
    return DONE
  }
}

/** What the user holds. The call does not, so that it can be cancelled when this is collected. */
export class Results implements AsyncIterableIterator<unknown> {
  readonly #call: BufferedCall

  constructor(call: BufferedCall) {
    this.#call = call
    unreachable.register(this, call, call)
  }

  next(): Promise<IteratorResult<unknown, undefined>> {
    return this.#call.next(this)
  }

  return(): Promise<IteratorResult<unknown, undefined>> {
    return this.#call.leave()
  }

  [Symbol.asyncIterator](): this {
    return this
  }
}
