// Carries out what Rust tells a pool's owner, from the pool's making until its threads have ended.
// It holds the pool only weakly, so that a pool which nobody can reach is closed.

import { channel } from 'node:diagnostics_channel'
import type { Client } from '../call/client.js'
import { sentClients } from '../call/main-functions.js'
import { readCause } from '../message/failures.js'
import type { Frame } from '../message/frame.js'
import { counts, on, release, retain, schedulePoll } from '../message/inbox.js'
import { stageReason } from '../message/stage.js'
import { inbox } from '../message/thread.js'
import { native } from '../native.js'
import { exitState, type Exiting, forgetAtExit, handleAtExit, warn } from './exit.js'
import type { Settings } from './options.js'
import './output.js'
import { Room } from './room.js'
import { Thread } from './thread.js'

const { Close, FrameKind, Reason } = native
const threadEvents = channel('wakepool.thread')

/** By pool id. */
const owners = new Map<number, Owner>()
const unreachable = new FinalizationRegistry<Owner>((owner) => owner.collected())

export class Owner implements Exiting {
  readonly handle: number
  readonly nativeId: number
  readonly room: Room
  readonly hasTeardown: boolean
  isClosing = false
  /** Set once Rust has closed the pool. `handle` may then be another pool's. */
  isFreed = false

  readonly #boot: Settings['boot']
  readonly #workerOptions: Settings['worker']
  readonly #isActor: boolean
  /** Each stays until Rust and Node have both reported its end. */
  readonly #threads = new Map<number, Thread>()
  #id = 0
  #client: WeakRef<Client> | undefined
  #closed: PromiseWithResolvers<void> | undefined
  #teardownFailure: { error: unknown } | undefined
  #hasFinished = false

  constructor({ config, boot, worker }: Settings) {
    ;({ owner: this.handle, nativeId: this.nativeId } = native.poolCreate(
      inbox,
      config,
      boot.module,
    ))
    this.room = new Room(
      config.maxQueue < Infinity ? () => native.ownerPromiseRoom(this.handle) : undefined,
    )
    this.hasTeardown = config.hasTeardown
    this.#isActor = config.isActor
    this.#boot = boot
    this.#workerOptions = worker
  }

  adopt(client: Client): void {
    this.#id = client.info.id
    this.#client = new WeakRef(client)
    owners.set(this.#id, this)
    // An actor's state would be lost with it.
    if (this.#isActor) sentClients.set(this.#id, client)
    else unreachable.register(client, this, this)
    handleAtExit(this)
    retain()
  }

  startThreads(): void {
    while (!(this.isFreed || exitState.isAbrupt)) {
      const id = native.ownerNextStart(this.handle)
      if (id === null) return
      const thread = new Thread()
      this.#threads.set(id, thread)
      const boot = { ...this.#boot, nativeId: this.nativeId, worker: id }
      thread.start(boot, this.#workerOptions, (code, thrown) => this.#exited(id, code, thrown))
      this.#publish(thread, { event: 'start' })
    }
  }

  #exited(id: number, code: number | undefined, thrown: { error: unknown } | undefined): void {
    if (!this.isFreed) {
      const reason =
        thrown === undefined ? ([0, 0, new ArrayBuffer(0)] as const) : stageReason(thrown.error)
      native.ownerExited(this.handle, id, code, ...(reason as [number, number, ArrayBuffer]))
    }
    schedulePoll()
    this.#forgetIfOver(id)
  }

  #forgetIfOver(id: number): void {
    if (this.#threads.get(id)?.isOver) this.#threads.delete(id)
    this.#finishIfDone()
  }

  #publish({ threadId }: Thread, event: object): void {
    if (threadEvents.hasSubscribers)
      threadEvents.publish({ pool: this.#client?.deref()?.pool, threadId, ...event })
  }

  handleEvent(frame: Frame): void {
    const [id, module] = [frame.field(1), this.#boot.module]
    const thread = (): Thread => this.#threads.get(id)!
    switch (frame.kind) {
      case FrameKind.Start:
        return this.startThreads()
      case FrameKind.Attached:
        return thread().attached(frame.field(2))
      case FrameKind.Ready:
        return this.#publish(thread(), { event: 'ready' })
      case FrameKind.Probe:
        return thread().diedUnattached() ? this.#exited(id, undefined, undefined) : undefined
      case FrameKind.Stop:
        return thread().stop()
      case FrameKind.Ended:
        return this.#ended(id, frame)
      case FrameKind.Warning:
        return warn(readCause(frame, 1, module) as Error)
      case FrameKind.Sent:
        return this.#keepForHandles()
      case FrameKind.Room:
        return this.room.offer()
      case FrameKind.Closed:
        return this.#free(frame.length === 0 ? undefined : { error: frame.value() })
    }
  }

  #ended(id: number, frame: Frame): void {
    const thread = this.#threads.get(id)!
    const reason = frame.field(3)
    const isFailure = reason === Reason.Died || reason === Reason.Load
    const name = Object.getOwnPropertyNames(Reason).find(
      (each) => Reflect.get(Reason, each) === reason,
    )
    const error =
      frame.length > 0
        ? { error: frame.value() }
        : isFailure && { error: readCause(frame, 2, this.#boot.module) }
    thread.ended()
    this.#publish(thread, { event: 'end', reason: name!.toLowerCase(), ...error })
    this.#forgetIfOver(id)
  }

  #keepForHandles(): void {
    const client = this.#client?.deref()
    if (client !== undefined) sentClients.set(this.#id, client)
  }

  collected(): void {
    if (!this.isClosing) native.ownerClose(this.handle, Close.Collected, -1)
  }

  close(how: number, timeout: number): Promise<void> {
    this.isClosing = true
    this.room.close()
    if (!this.isFreed) native.ownerClose(this.handle, how, timeout)
    if (this.#closed === undefined) {
      this.#closed = Promise.withResolvers()
      counts.holds++
      schedulePoll()
      this.#finishIfDone()
    }
    return this.#closed.promise
  }

  closeAtExit(): void {
    this.isClosing = true
    if (!this.isFreed) native.ownerClose(this.handle, Close.OwnerExiting, -1)
  }

  #free(failure: { error: unknown } | undefined): void {
    this.isFreed = this.isClosing = true
    this.#teardownFailure = failure
    native.ownerFree(this.handle)
    unreachable.unregister(this)
    sentClients.delete(this.#id)
    forgetAtExit(this)
    if (failure !== undefined && (this.#closed === undefined || exitState.isOrderly))
      warn(failure.error)
    this.#finishIfDone()
  }

  #finishIfDone(): void {
    if (!this.isFreed || this.#threads.size > 0) return
    if (owners.delete(this.#id)) release()
    const closed = this.#closed
    if (closed === undefined || this.#hasFinished) return
    this.#hasFinished = true
    counts.holds--
    schedulePoll()
    if (this.#teardownFailure === undefined) closed.resolve()
    else closed.reject(this.#teardownFailure.error)
  }
}

for (const name of [
  'Start',
  'Attached',
  'Ready',
  'Probe',
  'Stop',
  'Ended',
  'Warning',
  'Sent',
  'Room',
  'Closed',
] as const) {
  on(FrameKind[name], (frame) => owners.get(frame.field(0))?.handleEvent(frame))
}
