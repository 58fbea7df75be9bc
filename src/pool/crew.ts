import { now } from '../clock.js'
import { native } from '../native.js'
import type { Settings } from './options.js'
import { PROBE_EVERY_MS, Thread } from './thread.js'

/** After a forced close, how long a thread that was asked to end gets to do so. */
const FORCED_PATIENCE_MS = 1000

/** A pool's threads, from the order to start one until Node reports its exit. */
export class Crew {
  /** What an actor's disposal threw. */
  disposalFailure: { cause: unknown } | undefined

  readonly #pool: number
  readonly #settings: Settings
  /** Handles every message so far. A thread's last ones need its port. */
  readonly #catchUp: () => void
  readonly #threads = new Map<number, Thread>()
  /** Those that a `LOST` message can name: the last to end, and the last to bar new threads. */
  #lastEnded: Thread | undefined
  #lastFailed: Thread | undefined
  #closing = false

  constructor(pool: number, settings: Settings, catchUp: () => void) {
    this.#pool = pool
    this.#settings = settings
    this.#catchUp = catchUp
  }

  get size(): number {
    return this.#threads.size
  }

  get(id: number): Thread | undefined {
    return this.#threads.get(id)
  }

  start(id: number): void {
    const { config, module, className, worker } = this.#settings
    const ticket = native.poolTicket(this.#pool)
    const thread = new Thread(id, module)
    this.#threads.set(id, thread)
    try {
      const boot = { ticket, concurrency: config.concurrency, module, className }
      thread.start(boot, worker, () => this.#exited(thread))
      if (this.#closing) thread.hold()
    } catch (cause) {
      thread.thrown = { cause }
      this.#exited(thread)
    }
  }

  /** Notes a thread that ended unasked. */
  lost(id: number, fate: 'loading' | 'working', reported: boolean): void {
    const thread = (this.#lastEnded = this.#threads.get(id)!)
    const { stateful } = this.#settings.config
    // An actor that did not load tells every later call, and a pool need not say so twice.
    const known = fate === 'loading' && (stateful || this.#lastFailed !== undefined)
    if (fate === 'loading' || stateful) this.#lastFailed = thread
    thread.fate = fate
    thread.reported = reported || known
    thread.hold()
  }

  culprit(id: number): Thread {
    return this.#lastEnded?.id === id ? this.#lastEnded : this.#lastFailed!
  }

  /** Holds the process until every thread has ended. */
  close(force: boolean): void {
    this.#closing = true
    for (const thread of this.#threads.values()) {
      thread.hold()
      if (force) thread.stopAfter(FORCED_PATIENCE_MS)
    }
  }

  /** Finds what the event loop would have reported. Returns the milliseconds until the next look. */
  probe(): number {
    let due = Infinity
    for (const thread of this.#threads.values()) {
      if (thread.probeAt === Infinity) continue
      if (thread.probeAt <= now() && thread.diedUnseated()) native.poolEnded(this.#pool, thread.id)
      due = PROBE_EVERY_MS
    }
    return due
  }

  #exited(thread: Thread): void {
    thread.probeAt = Infinity
    native.poolEnded(this.#pool, thread.id)
    this.#catchUp()
    this.#threads.delete(thread.id)
    if (thread.thrown === undefined || thread.reported) return
    // It was dismissed as it loaded, so nobody wants what it failed to load.
    if (thread.fate === undefined && !thread.loaded) return
    if (this.#settings.config.stateful && thread.fate === undefined) {
      this.disposalFailure = thread.thrown
    } else {
      process.emitWarning(thread.error())
    }
  }
}
