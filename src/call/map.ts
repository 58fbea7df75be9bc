// `map`: sends items as far ahead as Rust allows, and puts their results in order.

import { type Checked, checkArray, checkOptions } from '../check.js'
import { encodeArgs } from '../codec/index.js'
import { keepPortValues } from '../message/attachments.js'
import { readCause } from '../message/failures.js'
import type { Frame } from '../message/frame.js'
import { schedulePoll, sliceIsOver, yieldToEventLoop } from '../message/inbox.js'
import { EMPTY, hasExtras, stageReason } from '../message/stage.js'
import { native } from '../native.js'
import { BufferedCall } from './buffer.js'
import type { Client, Send } from './client.js'
import { type ItemSink, Items } from './items.js'
import { checkKey, checkNested, mapChecks } from './options.js'
import { forget, pending, unwatch, watch } from './pending.js'
import { calls, type Trace, trace } from './trace.js'

const pushItem = native.rawPushItem()
const { Results, Refused } = native.FrameKind

const DEFAULT_AHEAD = 4096
/** Rust hears of the results taken at this size, or at a quarter of the read-ahead. */
const BYTES_PER_ACK = 1 << 20

/** Consecutive results. */
interface Run {
  readonly values: unknown[]
  readonly size: number
}

export class MapCall extends BufferedCall implements ItemSink {
  readonly #target: unknown
  #number = 0
  #options: Checked<typeof mapChecks> = checkOptions(undefined, mapChecks)
  readonly #items: Items
  #started = false
  #yielding = false

  /** How many items have been read, and how many may be. */
  #read = 0
  #limit = 1
  /** How many results have arrived, how many have been taken, and how many ever will be. */
  #arrived = 0
  #taken = 0
  #last = Infinity
  /** Outcomes from this position on are not wanted. */
  #cutoff = Infinity
  /** When Rust last heard of `#taken`, when it next must, and the size of the results since. */
  #acked = 0
  #ackAt = 1
  #bytesTaken = 0

  /** By the value of `#taken` at which each is due. */
  readonly #runs = new Map<number, Run>()
  #values: unknown[] = []
  #offset = 0
  /** By position, for `settle` and for tracing. */
  readonly #unsettled = new Map<number, unknown>()
  readonly #traces = new Map<number, Trace>()

  constructor(client: Client, target: unknown, items: unknown, options: unknown) {
    super(client)
    this.#target = target
    this.#items = new Items(items, this)
    try {
      this.#options = checkOptions(options, mapChecks)
      if (client.parent !== undefined) checkNested(this.#options)
      this.#number = client.targets.number(target)
      if (this.#options.args !== undefined) this.#submit()
    } catch (error) {
      this.#started = true
      this.#stop(0, error, false)
    }
  }

  #submit(): void {
    const { args, ahead = DEFAULT_AHEAD, ordered = true, timeout, main, priority } = this.#options
    const send: Send = (caller, ...rest) => native.callerMap(caller, ahead, ordered, ...rest)
    const settings = { signal: undefined, key: undefined, timeout, main, priority }
    const encoded = args === undefined ? EMPTY : encodeArgs(args)
    this.client.submit(
      this,
      this.#number,
      this.client.layout(this.#number),
      encoded,
      settings,
      send,
    )
    this.#limit = native.callerTakeResults(this.client.handle, this.id, 0, 0)
  }

  #start(): void {
    this.#started = true
    const { signal } = this.#options
    try {
      this.#items.open()
      if (signal?.aborted) throw signal.reason
      if (signal !== undefined) watch(signal, this)
    } catch (error) {
      this.#stop(0, error, false)
    }
    this.#items.read()
  }

  wantsItem(): boolean {
    return this.#read < this.#limit
  }

  item(item: unknown): void {
    const position = this.#read++
    try {
      if (this.id === 0) this.#submit()
    } catch (error) {
      return this.#stop(position, error, false)
    }
    if (this.#options.settle) this.#unsettled.set(position, item)
    try {
      if (!calls.hasSubscribers) this.#push(position, item)
      else
        this.#traces.set(
          position,
          trace(this.client, this.#target, () => this.#push(position, item)),
        )
    } catch (error) {
      native.callerCount(this.client.handle, native.Total.Failed)
      if (this.#options.settle) this.reject(error, false, position, 0)
      else this.#stop(position, error, false)
    }
  }

  #push(position: number, item: unknown): void {
    const { client } = this
    const { key: keyOf, transfer: transferOf } = this.#options
    const key = keyOf?.(item)
    const transfer = transferOf?.(item)
    const index = key === undefined ? NaN : checkKey("key's result", key)
    const list = transfer === undefined ? undefined : checkArray("transfer's result", transfer)
    const encoded = client.encode(this.#number, this.#target, [item], list)
    // A getter in the item may have stopped the map.
    if (!this.#items.isOpen) return
    const flags = hasExtras(encoded) ? native.Flag.Extras : 0
    const portValues = flags === 0 ? 0 : client.stage(encoded)
    if (portValues !== 0) keepPortValues(portValues, encoded.portValues!)
    const limit = pushItem(
      client.handle,
      this.id,
      position,
      index,
      flags,
      encoded.length,
      encoded.buffer,
    )
    if (limit >= 0) this.#limit = limit
  }

  pause(): void {
    native.callerFlushItems(this.client.handle)
    schedulePoll()
    if (this.#yielding || !this.#items.isOpen || this.wantsItem() || !sliceIsOver()) return
    this.#yielding = true
    yieldToEventLoop(() => {
      this.#yielding = false
      this.#acknowledge()
    })
  }

  itemsEnded(failure: { error: unknown } | undefined): void {
    if (failure !== undefined) return this.#stop(this.#read, failure.error, false)
    this.#giveUp(this.#read, undefined)
    this.end()
  }

  #acknowledge(): void {
    if (this.id === 0) return
    this.#limit = native.callerTakeResults(
      this.client.handle,
      this.id,
      this.#taken,
      this.#bytesTaken,
    )
    this.#acked = this.#taken
    // The first result tells Rust how far ahead to read.
    if (this.#taken > 0)
      this.#ackAt = this.#taken + Math.ceil((Math.min(this.#limit, 2 ** 32) - this.#taken) / 4)
    this.#bytesTaken = 0
    schedulePoll()
    this.#items.read()
  }

  protected take(): IteratorYieldResult<unknown> | undefined {
    if (!this.#started) this.#start()
    if (this.#offset === this.#values.length && !this.#nextRun()) {
      if (this.#acked < this.#taken) this.#acknowledge()
      if (!this.#nextRun()) return undefined
    }
    if (this.#taken >= this.#last) return undefined
    const value = this.#values[this.#offset]
    this.#values[this.#offset++] = undefined
    if (++this.#taken >= this.#ackAt || this.#bytesTaken >= BYTES_PER_ACK) this.#acknowledge()
    return { value, done: false }
  }

  #nextRun(): boolean {
    const run = this.#runs.get(this.#taken)
    if (run === undefined) return false
    this.#runs.delete(this.#taken)
    this.#values = run.values
    this.#offset = 0
    this.#bytesTaken += run.size
    return true
  }

  protected isDrained(): boolean {
    if (this.#taken < this.#last) return false
    this.#release()
    return true
  }

  #release(): void {
    forget(this)
    if (this.#options.signal !== undefined) unwatch(this.#options.signal, this)
    this.#runs.clear()
    this.#unsettled.clear()
  }

  resolve(value: unknown, part: number, size: number): void {
    this.#arrive(part, [value], size, true)
  }

  reject(error: unknown, ours: boolean, part: number, size: number): void {
    if (part >= this.#cutoff) return
    if (this.#options.settle) return this.#arrive(part, [error], size, false)
    if (this.#options.ordered !== false) return this.#stop(part, error, ours)
    // Out of order, only the results on hand are given, since no other is owed first.
    this.#stop(0, error, ours, this.#arrived)
  }

  override handle(frame: Frame): void {
    const part = frame.field(1)
    if (frame.kind === Refused) {
      if (part < this.#cutoff) this.#stop(part, readCause(frame, 2, undefined), true)
    } else if (frame.kind === Results) {
      const [count, size, values] = [frame.field(2), frame.length, [] as unknown[]]
      for (let index = 0; index < count; index++) values.push(frame.packedValue(index === 0))
      this.#arrive(part, values, size, true)
    } else if (this.#acked < this.#taken) {
      this.#acknowledge()
    }
  }

  #arrive(first: number, values: unknown[], size: number, fulfilled: boolean): void {
    if (first >= this.#cutoff) return
    if (this.#traces.size > 0 || this.#options.settle) {
      values = values.map((value, index) => this.#outcome(first + index, value, fulfilled))
    }
    this.#runs.set(this.#options.ordered === false ? this.#arrived : first, { values, size })
    this.#arrived += values.length
    this.notify()
  }

  #outcome(position: number, value: unknown, fulfilled: boolean): unknown {
    this.#traces.get(position)?.[fulfilled ? 'resolve' : 'reject'](value)
    this.#traces.delete(position)
    if (!this.#options.settle) return value
    const item = this.#unsettled.get(position)
    this.#unsettled.delete(position)
    return fulfilled
      ? { item, status: 'fulfilled', value }
      : { item, status: 'rejected', reason: value }
  }

  aborted(reason: unknown): void {
    this.#stop(0, reason, false)
    this.#release()
  }

  override abort(reason: unknown): void {
    this.aborted(reason)
  }

  protected abandon(): Promise<void> {
    this.#started = true
    const closing = this.#items.close()
    this.#giveUp(0, undefined)
    this.#release()
    return closing
  }

  /** Gives the first `last` results, and then throws. */
  #stop(cutoff: number, error: unknown, ours: boolean, last = cutoff): void {
    this.#items.close().catch(() => {})
    this.#giveUp(cutoff, error, last)
    this.fail(error, ours)
  }

  /** Cancels the items from position `cutoff` on. */
  #giveUp(cutoff: number, reason: unknown, last = cutoff): void {
    this.#cutoff = Math.min(this.#cutoff, cutoff)
    this.#last = Math.min(this.#last, last)
    for (const [position, { reject }] of this.#traces) {
      if (position >= cutoff && this.#traces.delete(position)) reject(reason)
    }
    if (pending.get(this.id) !== this) return
    native.callerEndMap(this.client.handle, this.id, cutoff, ...stageReason(reason))
    schedulePoll()
  }
}
