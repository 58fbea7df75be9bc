// What a `ThreadPool` and an `Actor` can do beyond what their handles can.

import '../call/handle.js'
import { Client, type Send } from '../call/client.js'
import { broadcastChecks } from '../call/options.js'
import { forget, remember } from '../call/pending.js'
import { PromiseCall } from '../call/run.js'
import { calls, traceOf } from '../call/trace.js'
import { checkArgs, checkBoolean, checkMs, checkOptions, checkSignal } from '../check.js'
import { encodeArgs } from '../codec/index.js'
import { CONSTRUCTOR } from '../message/boot.js'
import { closed } from '../message/failures.js'
import { native } from '../native.js'
import type { Settings } from './options.js'
import { Owner } from './owner.js'
import type { PoolStats } from './types.js'

const { Close, Flag, UNNUMBERED } = native
const closeChecks = { force: checkBoolean, timeout: checkMs, cancelQueued: checkBoolean }

export class Control {
  readonly client: Client
  readonly #owner: Owner

  constructor(settings: Settings) {
    this.#owner = new Owner(settings)
    this.client = Client.open(this.#owner.nativeId)
    this.client.main = settings.main
    this.client.context = settings.context
    this.#owner.adopt(this.client)
  }

  /** Makes an export of the owner's into a way to submit. */
  #send(submit: Send): Send {
    return (_, ...rest) =>
      this.#owner.isFreed ? -1 - native.Refusal.Closed : submit(this.#owner.handle, ...rest)
  }

  #submitSetup(text: string, args: readonly unknown[]): PromiseCall {
    const call = new PromiseCall(this.client)
    const number = native.callerDefine(this.client.handle, text)
    const [flags, all] = number === UNNUMBERED ? [Flag.TargetText, [...args, text]] : [0, args]
    const settings = checkOptions(undefined, {})
    this.client.submit(
      call,
      number,
      flags,
      encodeArgs(all),
      settings,
      this.#send(native.ownerSetup),
    )
    return call
  }

  /** Starts an actor's thread. Its calls hear of a constructor that throws. */
  construct(className: string, args: readonly unknown[]): void {
    try {
      forget(this.#submitSetup(CONSTRUCTOR + className, args))
    } catch (error) {
      void this.close(undefined)
      throw error
    }
    this.#owner.startThreads()
  }

  async setup(target: unknown, args: unknown): Promise<void> {
    await this.#submitSetup(this.client.targets.text(target), checkArgs(args)).promise
  }

  broadcast(target: unknown, args: unknown, options: unknown): Promise<unknown[]> {
    const { client } = this
    const submit = async (): Promise<unknown[]> => {
      const [first, ...rest] = Array.from(
        { length: client.info.threads },
        () => new PromiseCall(client),
      )
      const send = this.#send(native.ownerBroadcast)
      const { signal, main } = client.call(first!, target, args, options, 0, broadcastChecks, send)
      for (const [index, call] of rest.entries()) {
        call.id = first!.id + 1 + index
        remember(call, signal, main)
      }
      return await Promise.all([first!, ...rest].map((call) => call.promise))
    }
    return calls.hasSubscribers ? calls.tracePromise(submit, traceOf(client, target)) : submit()
  }

  /** A request that Rust answers as it does a call. */
  #request(submit: (owner: number) => number, refusal: string): Promise<void> {
    const call = new PromiseCall(this.client)
    call.id = this.#owner.isFreed ? -1 : submit(this.#owner.handle)
    if (call.id < 0) call.reject(closed(refusal), false)
    else remember(call, undefined, undefined)
    return call.promise as Promise<void>
  }

  ready(): Promise<void> {
    const ready = this.#request(native.ownerReady, 'The threads will not get ready').catch(
      (error) => {
        // Closing is what the user asked for, and must not crash a program that left this be.
        if (this.#owner.isClosing) ready.catch(() => {})
        throw error
      },
    )
    return ready
  }

  recycle(): Promise<void> {
    return this.#request(native.ownerRecycle, 'The threads were not recycled')
  }

  async room(options: unknown): Promise<void> {
    const { signal } = checkOptions(options, { signal: checkSignal })
    await this.#owner.room.wait(signal, this.client)
  }

  stats(options: unknown): PoolStats {
    const { reset = false } = checkOptions(options, { reset: checkBoolean })
    return { ...native.callerStats(this.client.handle, reset) }
  }

  async close(options: unknown): Promise<void> {
    const { force, cancelQueued, timeout = -1 } = checkOptions(options, closeChecks)
    await this.#owner.close(
      force ? Close.Force : cancelQueued ? Close.CancelQueued : Close.Graceful,
      timeout,
    )
  }
}
