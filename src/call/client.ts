// A thread's way into one pool, and the one function that submits a call.

import { checkArgs, checkOptions } from '../check.js'
import { type Encoded, encodeArgs } from '../codec/index.js'
import { WakepoolError } from '../errors.js'
import { keepPortValues, postPortValues, shareMemory } from '../message/attachments.js'
import { closed, orphaned } from '../message/failures.js'
import type { Parent } from '../message/handles.js'
import { portTo } from '../message/ports.js'
import { hasExtras, stageExtras } from '../message/stage.js'
import { inbox } from '../message/thread.js'
import { native } from '../native.js'
import type { PoolInfo } from '../../native/binding.js'
import { callChecks, type CallSettings, checkNested } from './options.js'
import { type Call, cancel, remember } from './pending.js'
import { Targets } from './targets.js'

const { Refusal, Total, UNNUMBERED } = native
const { Extras, Options, Blocking, HasMain, Context, TargetText } = native.Flag
const NO_OPTIONS: CallSettings = Object.freeze(checkOptions(undefined, callChecks))

/** An export that hands a call to Rust, and returns its id or a refusal. */
export type Send = (
  caller: number,
  target: number,
  flags: number,
  length: number,
  buffer: ArrayBuffer,
) => number
const sendCall: Send = native.rawSubmit()
const stageOptions = native.rawStageOptions()

const unreachable = new FinalizationRegistry(native.callerClose)

/** What the calls through a client have in common. */
interface Shared {
  readonly nativeId: number
  readonly handle: number
  readonly info: PoolInfo
  readonly targets: Targets
}

export class Client {
  readonly nativeId: number
  /** The native `Caller`. */
  readonly handle: number
  readonly info: PoolInfo
  readonly targets: Targets
  /** The call that its calls are nested in. */
  readonly parent: Parent | undefined
  /** The public object, for diagnostics. */
  pool: object | undefined = undefined
  /** The pool's options of these names, on its owner. */
  main: object | undefined = undefined
  context: (() => unknown) | undefined = undefined

  constructor({ nativeId, handle, info, targets }: Shared, parent?: Parent) {
    this.nativeId = nativeId
    this.handle = handle
    this.info = info
    this.targets = targets
    this.parent = parent
  }

  /** Its native handle lives as long as it does. */
  static open(nativeId: number): Client {
    const handle = native.callerOpen(inbox, nativeId)
    const info = { __proto__: null, ...native.callerPool(handle) } as PoolInfo
    const client = new Client({
      nativeId,
      handle,
      info,
      targets: new Targets(handle, !info.isActor),
    })
    unreachable.register(client, handle)
    return client
  }

  /** Checks, encodes and submits a call. If it throws, `call` hears nothing. */
  call(
    call: Call,
    target: unknown,
    args: unknown,
    options: unknown,
    flags: number,
    checks: Partial<typeof callChecks> = callChecks,
    send = sendCall,
  ): CallSettings {
    let settings = NO_OPTIONS
    let number, encoded
    try {
      if (options !== undefined) settings = checkOptions(options, checks as typeof callChecks)
      if (this.parent !== undefined) checkNested(settings)
      if (settings.signal?.aborted) throw settings.signal.reason
      number = this.targets.number(target)
      encoded = this.encode(number, target, checkArgs(args), settings.transfer)
      // Again, because a getter among the arguments may have done anything.
      if (settings.signal?.aborted) throw settings.signal.reason
    } catch (error) {
      native.callerCount(this.handle, settings.signal?.aborted ? Total.Cancelled : Total.Failed)
      throw error
    }
    this.submit(call, number, flags | this.layout(number), encoded, settings, send)
    return settings
  }

  /** The flags that say what `encode` puts after the arguments. */
  layout(target: number): number {
    const hasContext = this.context !== undefined || this.parent?.context !== undefined
    return (hasContext ? Context : 0) | (target === UNNUMBERED ? TargetText : 0)
  }

  /** Detaches nothing. */
  encode(
    number: number,
    target: unknown,
    args: readonly unknown[],
    transfer: unknown[] | undefined,
  ): Encoded {
    const layout = this.layout(number)
    if (layout === 0) return encodeArgs(args, transfer)
    const all = [...args]
    const { context, parent } = this
    if (layout & Context) all.push(context === undefined ? parent!.context!.value : context())
    if (layout & TargetText) all.push(this.targets.text(target))
    return encodeArgs(all, transfer)
  }

  /** Every call goes to Rust through here. No user code runs between its encoding and this. */
  submit(
    call: Call,
    target: number,
    flags: number,
    encoded: Encoded,
    settings: Omit<CallSettings, 'transfer'>,
    send: Send,
  ): void {
    const { parent } = this
    if (call.blocking) flags |= Blocking
    if (settings !== NO_OPTIONS || parent !== undefined)
      flags |= this.#stageOptions(settings, call.blocking)
    const hasAny = hasExtras(encoded)
    const portValues = hasAny ? this.stage(encoded) : 0
    const id = send(
      this.handle,
      target,
      hasAny ? flags | Extras : flags,
      encoded.length,
      encoded.buffer,
    )
    if (id < 0) throw this.#refusal(-1 - id)
    call.id = id
    if (portValues !== 0) this.#handOver(call, portValues, encoded)
    remember(call, settings.signal, settings.main)
  }

  #stageOptions({ timeout, key, main, priority = 0 }: CallSettings, blocking: boolean): number {
    const { parent } = this
    if (timeout === undefined && key === undefined && main === undefined && parent === undefined)
      return priority
    parent?.willNest(blocking)
    stageOptions(timeout ?? -1, key ?? NaN, parent?.id ?? 0)
    return priority | Options | (main === undefined ? 0 : HasMain)
  }

  /** Stages a payload's extras, and offers its shared memory to the pool's threads. */
  stage(encoded: Encoded): number {
    try {
      return stageExtras(encoded, (id) =>
        native.callerOffer(this.handle, id)?.forEach((to) => shareMemory(id, to)),
      )
    } catch (error) {
      native.callerCount(this.handle, Total.Failed)
      throw error
    }
  }

  /** Takes a call's port values from the user. Its worker cannot start it until it has them. */
  #handOver(call: Call, id: number, { portValues }: Encoded): void {
    try {
      const to = portValues!.transfer.length > 0 ? native.callerReservedBy(this.handle, id) : null
      const goesNow = to !== null && portTo(to) !== undefined && native.attachmentBeginPost(id, to)
      if (goesNow) postPortValues(id, portValues!, to)
      else keepPortValues(id, portValues!)
    } catch (error) {
      cancel(call, undefined, Total.Failed)
      throw error
    }
  }

  #refusal(refusal: number): Error {
    switch (refusal) {
      case Refusal.QueueFull:
        return new WakepoolError(
          'ERR_WAKEPOOL_QUEUE_FULL',
          `The call was refused, because the queue is at maxQueue (${this.info.maxQueue}). Try again later, or raise it.`,
        )
      case Refusal.NoParent:
        return orphaned()
      case Refusal.Deadlock:
        return new WakepoolError(
          'ERR_WAKEPOOL_DEADLOCK',
          "A handle was used on one of its own pool's or actor's threads, where the call could wait for itself. " +
            'On a pool, use currentCall().pool. In an actor, call the method directly.',
        )
      case Refusal.OutOfMemory:
        return new RangeError("There is no memory for each thread's copy of the arguments")
      default:
        return closed('The call was refused')
    }
  }
}
