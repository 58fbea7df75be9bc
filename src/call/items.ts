// Reads a map's items, in the async context that made the map.

import { wrongType } from '../check.js'
import { afterMicrotasks } from '../message/inbox.js'
import { Scope } from '../scope.js'

export interface ItemSink {
  /** Whether another item may be read now. */
  wantsItem(): boolean
  item(value: unknown): void
  /** No item follows at once. */
  pause(): void
  /** The items have ended, or thrown. */
  itemsEnded(failure: { error: unknown } | undefined): void
}

export class Items {
  readonly #scope = new Scope()
  readonly #sink: ItemSink
  #source: unknown
  /** Unset when it has nothing more to give. */
  #iterator: Iterator<unknown> | AsyncIterator<unknown> | undefined
  #isAsync = false
  #reading = false
  #pauseQueued = false

  constructor(source: unknown, sink: ItemSink) {
    this.#source = source
    this.#sink = sink
  }

  get isOpen(): boolean {
    return this.#iterator !== undefined
  }

  open(): void {
    const source = this.#source as Partial<Iterable<unknown> & AsyncIterable<unknown>> | undefined
    this.#source = undefined
    const open = source?.[Symbol.asyncIterator] ?? source?.[Symbol.iterator]
    if (typeof open !== 'function') throw wrongType('items', 'iterable', source)
    this.#isAsync = open === source?.[Symbol.asyncIterator]
    this.#iterator = this.#scope.runInAsyncScope(open as () => Iterator<unknown>, source)
  }

  /** Reads for as long as the sink wants. */
  read(): void {
    if (this.#reading || !this.isOpen || !this.#sink.wantsItem()) return
    this.#reading = true
    void this.#scope.runInAsyncScope(this.#isAsync ? this.#readAsync : this.#readSync, this)
  }

  #readSync(): void {
    try {
      while (this.#takeStep(this.#iterator!.next() as IteratorResult<unknown>));
    } catch (error) {
      this.#end({ error })
    }
    this.#reading = false
    this.#sink.pause()
  }

  async #readAsync(): Promise<void> {
    try {
      while (this.#takeStep(await this.#iterator!.next())) this.#pauseWhenIdle()
    } catch (error) {
      this.#end({ error })
    }
    this.#reading = false
    this.#sink.pause()
  }

  #pauseWhenIdle(): void {
    if (this.#pauseQueued) return
    this.#pauseQueued = true
    afterMicrotasks(() => {
      this.#pauseQueued = false
      this.#sink.pause()
    })
  }

  /** Returns whether to read on. */
  #takeStep(step: IteratorResult<unknown>): boolean {
    if (step.done) this.#end(undefined)
    else if (this.isOpen) this.#sink.item(step.value)
    return this.isOpen && this.#sink.wantsItem()
  }

  #end(failure: { error: unknown } | undefined): void {
    if (!this.isOpen) return
    this.#iterator = undefined
    this.#sink.itemsEnded(failure)
  }

  async close(): Promise<void> {
    const iterator = this.#iterator
    this.#iterator = this.#source = undefined
    if (iterator === undefined) return
    const close = async (): Promise<unknown> =>
      this.#scope.runInAsyncScope(() => iterator.return?.())
    // A generator cannot be closed while it runs, and an async one may never give its item.
    if (this.#reading)
      void Promise.resolve()
        .then(close)
        .catch(() => {})
    else await close()
  }
}
