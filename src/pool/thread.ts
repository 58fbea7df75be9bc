// One `Worker`.

import { MessageChannel, type MessagePort, Worker, type WorkerOptions } from 'node:worker_threads'
import { clone } from '../codec/index.js'
import { workerEntry } from '../files.js'
import type { Boot } from '../message/boot.js'
import { addPort, receiveOne, removePort } from '../message/ports.js'
import { thisThread } from '../message/thread.js'
import { terminals } from './output.js'

type OnExit = (code: number | undefined, thrown: { error: unknown } | undefined) => void

function newWorker(options: WorkerOptions): Worker {
  const entry = workerEntry()
  const flags = `${(options.execArgv ?? process.execArgv).join(' ')} ${process.env.NODE_OPTIONS}`
  if (!flags.includes('--input-type')) return new Worker(entry, options)
  // A thread inherits that flag, and Node then lets it start only from source text.
  const path = JSON.stringify(entry)
  const source = `process.getBuiltinModule('node:module').createRequire(${path})(${path})`
  return new Worker(source, { __proto__: null, ...options, eval: true } as WorkerOptions)
}

export class Thread {
  /** Node's id for it. */
  threadId = -1
  #worker: Worker | undefined
  #port: MessagePort | undefined
  /** Its inbox's id. */
  #thread: number | undefined
  #hasEnded = false

  /** Whether Rust and Node have both reported its end. */
  get isOver(): boolean {
    return this.#hasEnded && this.#worker === undefined
  }

  /** `onExit` is called from the event loop, or at once if the thread cannot be started. */
  start(
    boot: Omit<Boot, 'owner' | 'port' | 'terminals'>,
    options: WorkerOptions,
    onExit: OnExit,
  ): void {
    let worker
    try {
      worker = this.#worker = newWorker(options)
    } catch (error) {
      return onExit(undefined, { error })
    }
    this.threadId = worker.threadId
    const { port1, port2: port } = new MessageChannel()
    this.#port = port1
    worker.postMessage(
      { ...boot, owner: thisThread, port, terminals: terminals() } satisfies Boot,
      [port],
    )
    let thrown: { error: unknown } | undefined
    worker.on('error', (error) => (thrown ??= { error }))
    worker.once('exit', (code) => {
      this.#worker = undefined
      onExit(code, thrown)
    })
    worker.unref()
  }

  attached(thread: number): void {
    this.#thread = thread
    addPort(thread, this.#port!)
  }

  stop(): void {
    void this.#worker?.terminate()
  }

  /** Rust has sent the last of its events. */
  ended(): void {
    this.#hasEnded = true
    if (this.#thread === undefined) this.#port?.close()
    else removePort(this.#thread)
  }

  /** A thread's end closes its ports, and a closed port cannot be transferred. */
  diedUnattached(): boolean {
    if (this.#port === undefined || this.#thread !== undefined) return false
    // Reading is what makes a port notice that its other end has closed.
    if (receiveOne(this.#port)) return false
    try {
      this.#port = clone(this.#port, [this.#port])
      return false
    } catch {
      return true
    }
  }
}
