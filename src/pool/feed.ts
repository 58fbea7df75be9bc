import { breathe, isStintOver } from '../reactor.js'
import { rejection } from './stacks.js'

const DONE: IteratorReturnResult<undefined> = Object.freeze({ value: undefined, done: true })

/** Values on hand are read from microtasks. This often, the event loop's due is checked. */
const READS_PER_CHECK = 4

/** What `next` gives. A promise here is a rejection. */
type Step<T> = IteratorResult<T, undefined> | Promise<never>

/** An async iterator over values that arrive by themselves. */
export abstract class Feed<T> implements AsyncIterableIterator<T> {
  readonly #readers: ((step: Step<T>) => void)[] = []
  /** Whatever `take` brings about, `#step` sees on its way out. */
  #taking = false
  #reads = 0
  #ending: { error: unknown; ours: boolean } | 'done' | undefined

  /** The next value, if one is ready. Never throws. */
  protected abstract take(): IteratorYieldResult<T> | undefined
  /** Whether `take` has given all that it will, now that the feed has ended. */
  protected abstract get drained(): boolean
  /** Stops the work, and drops what has not been read. */
  protected abstract abandon(): Promise<void> | void

  protected get ended(): boolean {
    return this.#ending !== undefined
  }

  /** Ends the feed after the values that are left. */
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
      this.#readers.shift()!(step)
    }
  }

  #step(): Step<T> | undefined {
    this.#taking = true
    const value = this.take()
    this.#taking = false
    const ending = this.#ending
    if (value !== undefined || ending === undefined || !this.drained) return value
    this.#ending = 'done'
    return ending === 'done' ? DONE : rejection(ending.error, ending.ours)
  }

  next(): Promise<IteratorResult<T, undefined>> {
    const breathes = ++this.#reads % READS_PER_CHECK === 0 && isStintOver()
    if (breathes) breathe(() => this.notify())
    const step = this.#readers.length === 0 && !breathes ? this.#step() : undefined
    if (step !== undefined) return Promise.resolve(step)
    return new Promise((resolve) => this.#readers.push(resolve))
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    const stopped = this.abandon()
    this.#ending = 'done'
    this.notify()
    await stopped
    return DONE
  }

  [Symbol.asyncIterator](): this {
    return this
  }
}
