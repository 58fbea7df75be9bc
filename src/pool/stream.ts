import { clearTimeout, setTimeout } from '../clock.js'
import { STREAM } from '../wire/kind.js'
import { Call } from './call.js'
import type { Dispatcher } from './dispatcher.js'
import { Feed } from './feed.js'

// A quarter of what the producer may run ahead, so that it resumes before the reader runs dry.
const VALUES_PER_ACK = 256
const BYTES_PER_ACK = 4 << 20
/** The longest that leaving a loop waits for the producer's `finally`. */
const MAX_CLEANUP_MS = 1000

class StreamCall extends Call {
  readonly #stream: Stream

  constructor(stream: Stream) {
    super()
    this.#stream = stream
  }

  override yielded(value: unknown, weight: number, worker: number): void {
    this.#stream.push(value, weight, worker)
  }

  resolve(): void {
    this.#stream.finish()
  }

  reject(error: unknown, ours: boolean): void {
    this.#stream.finish({ error, ours })
  }
}

/** The reader's end of a `stream` call. */
export class Stream extends Feed<unknown> {
  readonly #dispatcher: Dispatcher
  readonly #call = new StreamCall(this)
  #signal: AbortSignal | undefined
  #unread: { result: IteratorYieldResult<unknown>; weight: number }[] = []
  #worker = 0
  #valuesRead = 0
  #bytesRead = 0

  constructor(dispatcher: Dispatcher, target: unknown, args: unknown, options: unknown) {
    super()
    this.#dispatcher = dispatcher
    try {
      const checked = dispatcher.intake.check(options)
      this.#signal = checked?.signal
      dispatcher.intake.submit(this.#call, STREAM, target, args, checked)
    } catch (error) {
      this.fail(error, false)
    }
  }

  push(value: unknown, weight: number, worker: number): void {
    this.#worker = worker
    this.#unread.push({ result: { value, done: false }, weight })
    this.notify()
  }

  finish(failure?: { error: unknown; ours: boolean }): void {
    if (failure === undefined) this.end()
    else if (!this.ended) this.fail(failure.error, failure.ours)
  }

  protected get drained(): boolean {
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
    this.#bytesRead += first.weight
    if (++this.#valuesRead >= VALUES_PER_ACK || this.#bytesRead >= BYTES_PER_ACK) {
      this.#dispatcher.acknowledge(this.#worker, this.#call, this.#valuesRead, this.#bytesRead)
      this.#valuesRead = this.#bytesRead = 0
    }
    return first.result
  }

  protected async abandon(): Promise<void> {
    this.#unread = []
    this.end()
    if (!this.#dispatcher.cancel(this.#call, undefined, false)) return
    const { awaitingEnd } = this.#dispatcher
    let timer
    const failure = await new Promise<{ error: unknown } | void>((resolve) => {
      awaitingEnd.set(this.#call.id, resolve)
      timer = setTimeout(resolve, MAX_CLEANUP_MS)
    })
    clearTimeout(timer)
    awaitingEnd.delete(this.#call.id)
    // As with a local generator, leaving throws what its `finally` does.
    const error = failure?.error as Error | undefined
    if (failure && error?.name !== 'AbortError') throw error
  }
}
