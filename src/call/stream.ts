// The reader's end of a `stream`.

import { clearTimeout, setTimeout } from '../clock.js'
import type { Frame } from '../message/frame.js'
import { schedulePoll } from '../message/inbox.js'
import { native } from '../native.js'
import { BufferedCall } from './buffer.js'
import type { Client } from './client.js'
import { cancel, forget } from './pending.js'
import { calls, type Trace, trace } from './trace.js'

const { Yielded, Released } = native.FrameKind

// Often enough that the producer resumes before the reader runs dry.
const VALUES_PER_ACK = 256
const BYTES_PER_ACK = 4 << 20
/** The longest that leaving a loop waits for the producer's `finally`. */
const MAX_CLEAN_UP_MS = 1000

export class StreamCall extends BufferedCall {
  #signal: AbortSignal | undefined
  #trace: Trace | undefined
  #unread: { result: IteratorYieldResult<unknown>; size: number }[] = []
  #valuesRead = 0
  #bytesRead = 0
  /** Set while leaving waits for the producer. It takes what the clean-up threw. */
  #onReleased: ((failure?: { error: unknown }) => void) | undefined

  constructor(client: Client, target: unknown, args: unknown, options: unknown) {
    super(client)
    const submit = (): void => {
      this.#signal = client.call(this, target, args, options, native.Flag.Stream).signal
    }
    try {
      if (calls.hasSubscribers) this.#trace = trace(client, target, submit)
      else submit()
    } catch (error) {
      this.fail(error, false)
    }
  }

  resolve(): void {
    this.#finish()
    this.#trace?.resolve(undefined)
    this.end()
  }

  reject(error: unknown, ours: boolean): void {
    this.#finish()
    this.#trace?.reject(error)
    if (!this.ended) this.fail(error, ours)
  }

  #finish(): void {
    forget(this)
    this.#onReleased?.()
  }

  override handle(frame: Frame): void {
    if (frame.kind === Released)
      return this.#onReleased?.(frame.length > 0 ? { error: frame.value() } : undefined)
    if (this.ended) return frame.skip()
    if (frame.kind !== Yielded) return this.#valuesRead > 0 ? this.#acknowledge() : undefined
    try {
      this.#unread.push({ size: frame.field(1), result: { value: frame.value(), done: false } })
    } catch (error) {
      return this.abort(error, true)
    }
    this.notify()
  }

  protected isDrained(): boolean {
    return this.#unread.length === 0
  }

  protected take(): IteratorYieldResult<unknown> | undefined {
    const first = this.#unread.shift()
    if (first === undefined) return undefined
    // An abort overtakes the values on hand, even if the producer has finished.
    if (this.#signal?.aborted) {
      this.#unread = []
      this.fail(this.#signal.reason, false)
      return undefined
    }
    this.#bytesRead += first.size
    if (++this.#valuesRead >= VALUES_PER_ACK || this.#bytesRead >= BYTES_PER_ACK)
      this.#acknowledge()
    return first.result
  }

  #acknowledge(): void {
    native.callerAcknowledge(this.client.handle, this.id, this.#valuesRead, this.#bytesRead)
    this.#valuesRead = this.#bytesRead = 0
    schedulePoll()
  }

  protected async abandon(): Promise<void> {
    this.#unread = []
    if (this.ended) return
    this.end()
    this.#trace?.resolve(undefined)
    let timer, failure
    if (cancel(this, undefined)) {
      failure = await new Promise<{ error: unknown } | void>((resolve) => {
        this.#onReleased = resolve
        timer = setTimeout(resolve, MAX_CLEAN_UP_MS)
      })
    }
    clearTimeout(timer)
    forget(this)
    // As with a local generator, leaving throws what its `finally` does.
    if (failure && (failure.error as Error | undefined)?.name !== 'AbortError') throw failure.error
  }
}
