import { checkArgs, checkOptions } from '../check.js'
import { type Encoded, encodeArgs, clonePortValues } from '../codec/index.js'
import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { attend } from '../reactor.js'
import { closed } from '../wire/failures.js'
import { CALL, MAX_DETAIL } from '../wire/kind.js'
import { parcelOf, stage } from '../wire/outbound.js'
import type { Call } from './call.js'
import type { Ledger } from './ledger.js'
import { callChecks, type CheckedCallOptions, type Settings } from './options.js'
import type { Parcels } from './parcels.js'
import { Targets } from './targets.js'

const poolSubmit = native.poolSubmitter()

/** The one way in for every call of a pool or an actor. */
export class Intake {
  /** Once set, every call is refused, so the pool's handle is not used again. */
  closed = false

  readonly #pool: number
  readonly #maxQueue: number
  readonly #ledger: Ledger
  readonly #parcels: Parcels
  readonly #targets: Targets

  constructor(pool: number, config: Settings['config'], ledger: Ledger, parcels: Parcels) {
    this.#pool = pool
    this.#maxQueue = config.maxQueue
    this.#ledger = ledger
    this.#parcels = parcels
    this.#targets = new Targets(pool, !config.stateful)
  }

  /** Checks a call's options. A call with bad ones counts as failed. */
  check(options: unknown): CheckedCallOptions | undefined {
    if (options === undefined) return undefined
    try {
      return checkOptions(options, callChecks)
    } catch (error) {
      throw this.#failed(error)
    }
  }

  checkTarget(target: unknown): void {
    this.#targets.text(target)
  }

  /** Whether a call would escape `QUEUE_FULL`. */
  hasRoom(): boolean {
    return this.#maxQueue === Infinity || this.closed || native.poolHasRoom(this.#pool)
  }

  /** Returns the weight of the arguments. If it throws, `call` hears nothing. */
  submit(
    call: Call,
    kind: number,
    target: unknown,
    args: unknown,
    options?: CheckedCallOptions,
  ): number {
    const number = this.#number(target, options)
    const parcels = this.#parcels
    if (this.#ledger.keptParcels > 0) parcels.postWanted()
    const encoded = this.#encode(number, target, args, options)
    if (!(call.admitted || this.hasRoom())) {
      this.#ledger.totals.refused++
      throw this.#queueFull()
    }
    const { buffer, length, size } = encoded
    let parcel = parcelOf(encoded)
    try {
      const tag = stage(kind, encoded)
      call.id = poolSubmit(this.#pool, tag, number, length, options?.timeout ?? -1, buffer)
      attend()
      parcel &&= parcels.take(call.id, parcel)
    } catch (error) {
      throw this.#failed(error)
    }
    this.#ledger.enter(call, parcel, options)
    return size
  }

  /** Submits one call for each thread. */
  broadcast<C extends Call>(target: unknown, args: unknown, makeCall: () => C): C[] {
    const number = this.#number(target, undefined)
    const encoded = this.#encode(number, target, args, undefined)
    let parcel = parcelOf(encoded)
    parcel &&= clonePortValues(parcel)
    const tag = stage(CALL, encoded)
    const ids = native.poolBroadcast(this.#pool, tag, number, encoded.buffer, encoded.length)
    attend()
    return ids.map((id) => {
      const call = Object.assign(makeCall(), { id })
      this.#ledger.enter(call, parcel, undefined)
      return call
    })
  }

  #number(target: unknown, options: CheckedCallOptions | undefined): number {
    this.#admit(options?.signal)
    try {
      return this.#targets.number(target)
    } catch (error) {
      throw this.#failed(error)
    }
  }

  /** Detaches nothing. */
  #encode(
    number: number,
    target: unknown,
    args: unknown,
    options: CheckedCallOptions | undefined,
  ): Encoded {
    let encoded
    try {
      const list = checkArgs(args)
      const sent = number === MAX_DETAIL ? [this.#targets.text(target), ...list] : list
      encoded = encodeArgs(sent, options?.transfer)
    } catch (error) {
      throw this.#failed(error)
    }
    // Again, because a getter among the arguments may have done anything.
    this.#admit(options?.signal)
    return encoded
  }

  #failed(error: unknown): unknown {
    this.#ledger.totals.failed++
    return error
  }

  #admit(signal: AbortSignal | undefined): void {
    if (this.closed) {
      this.#ledger.totals.refused++
      throw closed('The call was refused')
    }
    if (signal?.aborted) {
      this.#ledger.totals.cancelled++
      throw signal.reason
    }
  }

  #queueFull(): WakepoolError {
    return new WakepoolError(
      'ERR_WAKEPOOL_QUEUE_FULL',
      `The call was refused, because the queue is at maxQueue (${this.#maxQueue}). Try again later, or raise it.`,
    )
  }
}
