import { checkOptions, wrongType } from '../check.js'
import { CALL } from '../wire/kind.js'
import { Call } from './call.js'
import type { Dispatcher } from './dispatcher.js'
import { Feed } from './feed.js'
import { type CheckedCallOptions, mapChecks } from './options.js'
import { unwatch, watch } from './signals.js'

const MAX_ITEMS_AHEAD = 4096
const MAX_BYTES_AHEAD = 16 << 20
/** Until a result shows how large results are. */
const FIRST_ITEMS_AHEAD = 64

class ItemCall extends Call {
  readonly mapping: Mapping
  /** Kept only for `settle`. */
  readonly item: unknown
  result: IteratorYieldResult<unknown> | undefined = undefined
  /** Its share of `MAX_BYTES_AHEAD`. */
  weight = 0

  constructor(mapping: Mapping, item: unknown) {
    super()
    this.mapping = mapping
    this.item = item
  }

  override get admitted(): boolean {
    return true
  }

  resolve(value: unknown, weight: number): void {
    this.mapping.resolved(this, value, weight)
  }

  reject(error: unknown, ours: boolean): void {
    this.mapping.rejected(this, error, ours)
  }
}

/** A `map`: it reads items as far ahead as it may, and submits a call for each. */
export class Mapping extends Feed<unknown> {
  readonly #dispatcher: Dispatcher
  readonly #target: unknown
  /** Opens the items at the first `next`. */
  #open: (() => void) | undefined
  /** Unset when it has nothing more to give. */
  #items: Iterator<unknown> | AsyncIterator<unknown> | undefined
  #isAsync = false
  #reading = false
  #closingItems: Promise<unknown> | undefined
  /** An item that has been read, and waits for room in the queue. */
  #held: [unknown] | undefined

  #ordered = true
  #settle = false
  #signal: AbortSignal | undefined
  #callOptions: CheckedCallOptions | undefined

  /** The calls whose results are to be read, in the order that they will be. */
  #line: ItemCall[] = []
  #itemsAhead = 0
  #bytesAhead = 0
  /** What a result is expected to weigh, or -1 before the first. */
  #resultWeight = -1
  /** Calls with this id or a later one have been given up. */
  #cutoff = Infinity

  constructor(dispatcher: Dispatcher, target: unknown, items: unknown, options: unknown) {
    super()
    this.#dispatcher = dispatcher
    this.#target = target
    this.#open = () => {
      const { signal, timeout, ordered = true, settle = false } = checkOptions(options, mapChecks)
      this.#ordered = ordered
      this.#settle = settle
      if (timeout !== undefined) this.#callOptions = dispatcher.intake.check({ timeout })
      dispatcher.intake.checkTarget(target)
      const source = items as Partial<Iterable<unknown> & AsyncIterable<unknown>> | undefined
      const open = source?.[Symbol.asyncIterator] ?? source?.[Symbol.iterator]
      if (typeof open !== 'function') throw wrongType('items', 'iterable', items)
      this.#isAsync = open === source?.[Symbol.asyncIterator]
      this.#items = Reflect.apply(open, items, [])
      if (signal?.aborted) throw signal.reason
      if (signal) watch((this.#signal = signal), this)
    }
  }

  aborted(reason: unknown): void {
    this.#stop(0, reason, false)
  }

  protected get drained(): boolean {
    if (this.#itemsAhead > 0) return false
    if (this.#signal) unwatch(this.#signal, this)
    return true
  }

  protected take(): IteratorYieldResult<unknown> | undefined {
    const open = this.#open
    if (open !== undefined) {
      this.#open = undefined
      try {
        open()
      } catch (error) {
        this.#stop(0, error, false)
      }
    }
    this.#fill()
    const first = this.#line[0]
    if (first?.result === undefined) return undefined
    this.#line.shift()
    this.#itemsAhead--
    this.#bytesAhead -= first.weight
    return first.result
  }

  protected async abandon(): Promise<void> {
    this.#open = undefined
    this.#giveUp(0, undefined)
    if (this.#signal) unwatch(this.#signal, this)
    await this.#closingItems
  }

  #wantsItem(): boolean {
    const { threads, concurrency } = this.#dispatcher.config
    const ahead = this.#itemsAhead
    if (ahead >= MAX_ITEMS_AHEAD) return false
    // However large the items, each thread gets one to run and one to go on with.
    if (ahead < 2 * threads) return true
    if (this.#resultWeight < 0 && ahead >= Math.max(FIRST_ITEMS_AHEAD, threads * concurrency)) {
      return false
    }
    return this.#bytesAhead < MAX_BYTES_AHEAD
  }

  readonly #fill = (): void => {
    if (this.#reading) return
    this.#reading = true
    try {
      if (this.#held !== undefined) this.#submit(this.#held[0])
      while (this.#items !== undefined && this.#held === undefined && this.#wantsItem()) {
        const step = this.#items.next()
        if (this.#isAsync) return void this.#await(step)
        this.#read(step as IteratorResult<unknown>)
      }
    } catch (error) {
      this.#itemsFailed(error)
    }
    this.#reading = false
  }

  async #await(step: IteratorResult<unknown> | Promise<IteratorResult<unknown>>): Promise<void> {
    try {
      this.#read(await step)
    } catch (error) {
      this.#itemsFailed(error)
    }
    this.#reading = false
    this.#fill()
  }

  #read(step: IteratorResult<unknown>): void {
    if (this.#items === undefined) return
    if (!step.done) return this.#submit(step.value)
    this.#items = undefined
    this.end()
  }

  #itemsFailed(error: unknown): void {
    if (this.#items === undefined) return
    this.#items = undefined
    this.#stop(Infinity, error, false)
  }

  #submit(item: unknown): void {
    const dispatcher = this.#dispatcher
    const { intake } = dispatcher
    if (!intake.hasRoom()) {
      this.#held = [item]
      dispatcher.awaitingRoom.add(this.#fill)
      return
    }
    if (this.#held !== undefined) this.#dropHeld()
    const call = new ItemCall(this, this.#settle ? item : undefined)
    let failure
    try {
      const weight = intake.submit(call, CALL, this.#target, [item], this.#callOptions)
      call.weight = Math.max(weight, this.#resultWeight)
    } catch (error) {
      if (!this.#settle || intake.closed) return this.#stop(Infinity, error, false)
      failure = { error }
    }
    // A getter in the item may have stopped the map.
    if (call.id >= this.#cutoff) return void dispatcher.cancel(call, undefined, false)
    this.#itemsAhead++
    this.#bytesAhead += call.weight
    if (this.#ordered) this.#line.push(call)
    if (failure) this.rejected(call, failure.error, false)
  }

  #dropHeld(): void {
    this.#held = undefined
    this.#dispatcher.awaitingRoom.delete(this.#fill)
  }

  resolved(call: ItemCall, value: unknown, weight: number): void {
    this.#resultWeight = Math.max(weight, Math.floor(this.#resultWeight * 0.875))
    this.#bytesAhead += Math.max(weight - call.weight, 0)
    call.weight = Math.max(weight, call.weight)
    this.#deliver(call, this.#settle ? { item: call.item, status: 'fulfilled', value } : value)
  }

  rejected(call: ItemCall, reason: unknown, ours: boolean): void {
    if (call.id >= this.#cutoff) return
    if (this.#settle) this.#deliver(call, { item: call.item, status: 'rejected', reason })
    else this.#stop(this.#ordered ? call.id : Infinity, reason, ours)
  }

  #deliver(call: ItemCall, value: unknown): void {
    call.result = { value, done: false }
    if (!this.#ordered) this.#line.push(call)
    this.notify()
  }

  /** Gives the results of calls before `cutoff`, and then throws. */
  #stop(cutoff: number, error: unknown, ours: boolean): void {
    this.#giveUp(cutoff, error)
    this.#closingItems?.catch(() => {})
    this.fail(error, ours)
  }

  /** Out of order, only the results on hand are kept, since no other is owed first. */
  #giveUp(cutoff: number, reason: unknown): void {
    this.#line = this.#line.filter((call) => call.id < cutoff)
    this.#itemsAhead = this.#line.length
    const from = (this.#cutoff = this.#ordered ? cutoff : 0)
    const isRest = (call: Call): boolean =>
      call instanceof ItemCall && call.mapping === this && call.id >= from
    this.#dispatcher.cancelAll(isRest, reason)
    this.#dropHeld()
    const items = this.#items
    this.#items = undefined
    if (items === undefined) return
    // A generator cannot be closed while it runs, and an async one may never give its item.
    const wasReading = this.#reading
    const closing = (async () => {
      if (wasReading) await undefined
      await items.return?.()
    })()
    if (wasReading) closing.catch(() => {})
    else this.#closingItems = closing
  }
}
