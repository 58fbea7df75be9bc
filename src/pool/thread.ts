import { inspect } from 'node:util'
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
  type WorkerOptions,
} from 'node:worker_threads'
import { clone } from '../codec/index.js'
import { clearTimeout, now, setTimeout } from '../clock.js'
import { WakepoolError } from '../errors.js'
import { missingModuleAdvice, workerEntry } from '../files.js'
import type { Boot } from '../wire/boot.js'
import { MAX_DETAIL } from '../wire/kind.js'

/** How often a blocked owner checks on a thread that has not taken its seat. */
export const PROBE_EVERY_MS = 100
/** How long it waits for one, and how long where the heap may be too small to start in. */
const SEAT_WITHIN_MS = 30_000
const SEAT_WITHIN_MS_IF_TINY = 2000
const TINY_HEAP_MB = 8

/** One `Worker`, and what is known of how it ended. */
export class Thread {
  readonly id: number
  /** Both are set by `start`. */
  port!: MessagePort
  callPort!: MessagePort
  /** What it was doing when it ended unasked. */
  fate: 'loading' | 'working' | undefined
  /** Boxed, because anything can be thrown. */
  thrown: { cause: unknown } | undefined
  /** Whether it threw after it had loaded. */
  loaded = false
  exitCode: number | undefined
  /** Whether a caller has been, or will be, told of its end. */
  reported = false
  /** When the owner is next to check on it, until it has its seat. */
  probeAt = now() + PROBE_EVERY_MS

  readonly #module: string | undefined
  #worker: Worker | undefined
  #stopTimer: NodeJS.Timeout | undefined
  #stopped = false
  #seatBy = Infinity
  #afterExit: (() => void)[] = []

  constructor(id: number, module: string | undefined) {
    this.id = id
    this.#module = module
  }

  /** `onExit` is called from the event loop, unless this throws. */
  start(
    boot: Omit<Boot, 'port' | 'callPort' | 'worker'>,
    options: WorkerOptions,
    onExit: () => void,
  ): void {
    const worker = (this.#worker = new Worker(workerEntry(), options))
    const [{ port1, port2: port }, calls] = [new MessageChannel(), new MessageChannel()]
    this.port = port1
    this.callPort = calls.port1
    const message: Boot = { ...boot, worker: this.id, port, callPort: calls.port2 }
    worker.postMessage(message, [port, calls.port2])
    worker.on('error', (cause) => (this.thrown ??= { cause }))
    worker.once('exit', (code) => {
      this.exitCode ??= code
      this.#worker = undefined
      clearTimeout(this.#stopTimer)
      onExit()
      this.port.close()
      this.callPort.close()
      for (const callback of this.#afterExit.splice(0)) callback()
    })
    worker.unref()
    const tiny = (options.resourceLimits?.maxOldGenerationSizeMb || Infinity) < TINY_HEAP_MB
    this.#seatBy = now() + (tiny ? SEAT_WITHIN_MS_IF_TINY : SEAT_WITHIN_MS)
  }

  /** Holds the process until the thread has ended. */
  hold(): void {
    this.#worker?.ref()
  }

  stopAfter(ms: number): void {
    if (ms === MAX_DETAIL || this.#worker === undefined) return
    clearTimeout(this.#stopTimer)
    if (ms > 0) {
      this.#stopTimer = setTimeout(() => this.stopAfter(0), ms).unref()
    } else {
      this.#stopped = true
      void this.#worker.terminate()
    }
  }

  /** Calls back once the reason for its end is known. That of a heap limit needs the event loop. */
  whenExplained(callback: () => void): void {
    const known = this.thrown !== undefined || this.exitCode !== undefined || this.#stopped
    if (known || this.#worker === undefined) callback()
    else this.#afterExit.push(callback)
  }

  /** Whether it ended before it could take its seat. Node tells only the event loop. */
  diedUnseated(): boolean {
    const seated = receiveMessageOnPort(this.callPort) !== undefined
    // One that ends before Node has set it up leaves no trace but its silence.
    const died = !seated && (now() > this.#seatBy || this.#portIsClosed())
    this.probeAt = seated || died ? Infinity : now() + PROBE_EVERY_MS
    if (died) void this.#worker?.terminate()
    return died
  }

  /** A thread's end closes its ports, and a closed port cannot be transferred. */
  #portIsClosed(): boolean {
    try {
      this.callPort = clone(this.callPort, [this.callPort])
      return false
    } catch {
      return true
    }
  }

  /** A new error for a call that fails because this thread ended. */
  error(): WakepoolError {
    const error =
      this.fate === 'loading'
        ? new WakepoolError(
            'ERR_WAKEPOOL_LOAD',
            `${this.#module ?? 'The thread'} did not load: ${this.#how()}`,
            this.thrown,
          )
        : new WakepoolError(
            'ERR_WAKEPOOL_WORKER_DIED',
            `The thread ended: ${this.#how()}`,
            this.thrown,
          )
    const { exitCode } = this
    return exitCode === undefined || this.#stopped ? error : Object.assign(error, { exitCode })
  }

  #how(): string {
    if (this.thrown !== undefined) {
      const { cause } = this.thrown as { cause: Error | undefined }
      const text =
        typeof cause?.message === 'string' ? `${cause.name}: ${cause.message}` : inspect(cause)
      const advice = this.fate === 'loading' && this.#module && missingModuleAdvice(this.#module)
      return `${text.replace(/\.$/, '')}. ${advice || "Mend this error's cause."}`
    }
    if (this.#stopped) {
      return 'it was stopped, because a cancelled call outlasted its grace. Have calls watch currentCall(), or raise grace.'
    }
    if (this.exitCode !== undefined) {
      return `it exited with code ${this.exitCode}. Return or throw instead of calling process.exit().`
    }
    return 'it gave no reason. It may have reached its heap limit: check resourceLimits and execArgv.'
  }
}
