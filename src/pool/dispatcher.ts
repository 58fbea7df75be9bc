import type { Snapshot } from '../../native/binding.js'
import { type Encoded, encodeThrown } from '../codec/index.js'
import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { addDriver, attend, type Driver, ownBell, removeDriver } from '../reactor.js'
import { closed } from '../wire/failures.js'
import { CANCEL, CONSTRUCT } from '../wire/kind.js'
import { parcelOf, stage } from '../wire/outbound.js'
import type { Call } from './call.js'
import { Crew } from './crew.js'
import { catchUpAtExit, forgetAtExit } from './exit.js'
import { Intake } from './intake.js'
import { Ledger } from './ledger.js'
import type { Settings } from './options.js'
import { Receiver } from './receiver.js'
import type { PoolStats } from './types.js'

/** The id that the core gives a pool's first thread. */
const FIRST_THREAD = 1

/** The owner's end of a pool or an actor, from its making until it is freed. */
export class Dispatcher implements Driver {
  holding = false
  /** For the first call, so that its thread starts ahead of the event loop. */
  urgent = true
  /** Called whenever the queue may have gained room. */
  readonly awaitingRoom = new Set<() => void>()
  /** Calls of tasks under a blocking executor, which nothing else checks on. */
  readonly blockingTasks = new Set<Call>()
  readonly config: Settings['config']
  readonly intake: Intake

  readonly #pool: number
  readonly #ledger = new Ledger((call, reason) => this.cancel(call, reason, false))
  readonly #crew: Crew
  readonly #receiver: Receiver
  #closing: Promise<void> | undefined
  #finishClosing: (() => void) | undefined
  /** Set once the native pool is freed. Its handle may then be another pool's. */
  #finalStats: PoolStats | undefined

  constructor(settings: Settings) {
    this.config = settings.config
    this.#pool = native.poolCreate(ownBell(), settings.config)
    this.#crew = new Crew(this.#pool, settings, () => this.catchUp())
    this.#receiver = new Receiver(this.#pool, this.#ledger, this.#crew)
    this.intake = new Intake(this.#pool, settings.config, this.#ledger, this.#receiver.parcels)
    addDriver(this)
    catchUpAtExit(this)
  }

  get expecting(): boolean {
    return this.#ledger.calls.size > 0
  }

  /** Rejects a call unless it has settled. Returns whether a thread may still be running it. */
  cancel(call: Call, reason: unknown, ours: boolean): boolean {
    if (this.#ledger.take(call.id) === undefined) return false
    this.#ledger.totals.cancelled++
    const started = !native.poolUnqueue(this.#pool, call.id)
    if (started) {
      let encoded = encodeThrown(reason)
      if (parcelOf(encoded) !== undefined) encoded = encodeThrown(undefined)
      native.poolCancel(this.#pool, stage(CANCEL, encoded), call.id, encoded.buffer, encoded.length)
    }
    attend()
    call.reject(reason, ours)
    return started
  }

  /** Cancels the newest first, so that none starts in the place of an older one. */
  cancelAll(test: (call: Call) => boolean, reason: unknown): void {
    for (const call of this.#ledger.calls.filter(test)) this.cancel(call, reason, false)
  }

  /** Cancels a blocking call that waits on a `main` function which cannot finish meanwhile. */
  cancelIfStuck(call: Call): void {
    if (this.#receiver.answers.owed === 0 || this.turn()) return
    if (!native.poolIsStuck(this.#pool, call.id)) return
    const message =
      'This blocking call cannot go on until a main function finishes, and that needs the thread ' +
      'which it blocks. Make the function synchronous, or await run() instead of runSync(); ' +
      'in a task, use runAsync, as for fromPromise.'
    this.cancel(call, new WakepoolError('ERR_WAKEPOOL_NEEDS_EVENT_LOOP', message), true)
  }

  /** By the id of a cancelled call, who waits for its thread to be done with it. */
  get awaitingEnd(): Receiver['awaitingEnd'] {
    return this.#receiver.awaitingEnd
  }

  acknowledge(worker: number, call: Call, values: number, bytes: number): void {
    if (this.#ledger.calls.get(call.id) === undefined) return
    native.poolAcknowledge(this.#pool, worker, call.id, values, bytes)
    attend()
  }

  /** Starts an actor's thread, and sends it the constructor's arguments. */
  construct(args: Encoded): void {
    native.poolStartAll(this.#pool, false)
    this.catchUp()
    this.#receiver.answers.tell(CONSTRUCT, FIRST_THREAD, 0, args)
  }

  ready(): Promise<void> {
    const ready = new Promise<void>((resolve, reject) => {
      if (this.intake.closed) throw closed('The threads will not get ready')
      // An earlier ALL_READY, or an earlier failure, is not the answer to this request.
      this.#glance()
      this.#receiver.awaitingThreads.push({
        resolve,
        reject: (error) => {
          // Closing is what the user asked for, and must not crash a program that left this be.
          if (this.intake.closed) ready.catch(() => {})
          reject(error)
        },
      })
      const culprit = native.poolStartAll(this.#pool, true)
      if (culprit === null) return
      this.catchUp()
      this.#receiver.failAwaitingThreads(this.#crew.culprit(culprit))
    })
    return ready
  }

  stats(): PoolStats {
    if (this.#finalStats !== undefined) return { ...this.#finalStats, ...this.#ledger.totals }
    const { threads, queued, running, ...rest } = this.#glance()
    return { threads, queued, running, ...this.#ledger.totals, ...rest }
  }

  /** Handles every message up to now, and returns the counts as of that instant. */
  catchUp(): Snapshot {
    const snapshot = native.poolSnapshot(this.#pool)
    while (this.#receiver.receive(false));
    attend()
    return snapshot
  }

  /** As `catchUp`, but from within a handler it lets no later message overtake that one. */
  #glance(): Snapshot {
    if (this.#receiver.depth === 0) return this.catchUp()
    attend()
    return native.poolSnapshot(this.#pool)
  }

  close(force: boolean): Promise<void> {
    if (this.#finalStats !== undefined) return this.#closing!
    this.intake.closed = true
    this.#closing ??= new Promise((resolve, reject) => {
      this.#finishClosing = () => {
        const failure = this.#crew.disposalFailure
        if (failure === undefined) resolve()
        else reject(failure.cause)
      }
    })
    this.#crew.close(force)
    native.poolClose(this.#pool, force)
    this.#receiver.failAwaitingThreads()
    if (force) this.cancelAll(() => true, closed('The call was cancelled'))
    this.#glance()
    return this.#closing
  }

  turn(): boolean {
    this.urgent = false
    if (this.#finalStats !== undefined || !this.#receiver.receive(true)) return false
    if (this.awaitingRoom.size > 0) this.#offerRoom()
    return true
  }

  tick(blocked: boolean): number {
    if (this.#finalStats !== undefined) return Infinity
    this.#offerRoom()
    if (blocked) for (const call of this.blockingTasks) this.cancelIfStuck(call)
    const probeDue = blocked ? this.#crew.probe() : Infinity
    const due = native.poolTick(this.#pool)
    const busy = (this.holding = native.poolWasBusy(this.#pool))
    this.#ledger.calls.trim()
    if (this.intake.closed && !blocked && !busy && this.#crew.size === 0) this.#free()
    return Math.min(due, probeDue, this.#receiver.inbound.trim())
  }

  #offerRoom(): void {
    for (const callback of this.awaitingRoom) callback()
  }

  #free(): void {
    const stats = this.stats()
    // That may have carried out an order to start a thread.
    if (this.#crew.size > 0) return
    this.#finalStats = stats
    native.poolFree(this.#pool)
    native.blobFreeSpares()
    removeDriver(this)
    forgetAtExit(this)
    this.#finishClosing!()
  }
}
