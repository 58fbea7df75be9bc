import { forward, type PortValues as Parcel, clonePortValues } from '../codec/index.js'
import { native } from '../native.js'
import type { Crew } from './crew.js'
import type { Ledger } from './ledger.js'

/** Gets each call's parcel to the thread that has drawn the call. */
export class Parcels {
  readonly #pool: number
  readonly #ledger: Ledger
  readonly #crew: Crew

  constructor(pool: number, ledger: Ledger, crew: Crew) {
    this.#pool = pool
    this.#ledger = ledger
    this.#crew = crew
  }

  /**
   * Takes the parcel of the call just submitted, and returns it if it must be kept for later.
   * This is what detaches. If it throws, the call is out of the queue.
   */
  take(id: number, parcel: Parcel): Parcel | undefined {
    const worker = native.poolClaimParcel(this.#pool, id)?.[0]
    try {
      if (worker === undefined) return clonePortValues(parcel)
      this.#crew.get(worker)!.callPort.postMessage(parcel.values, parcel.transfer)
    } catch (error) {
      native.poolUnqueue(this.#pool, id)
      throw error
    }
    native.poolParcelPosted(this.#pool, worker)
    return undefined
  }

  /** Posts the kept parcels that threads wait for. */
  postWanted(): void {
    for (let wanted; (wanted = native.poolClaimParcel(this.#pool, 0)) !== null;) {
      this.#post(wanted[0], wanted[1])
    }
  }

  #post(worker: number, id: number): void {
    const extras = this.#ledger.calls.get(id)?.extras
    // Its submission overflowed the stack half-way, and has thrown.
    if (extras === undefined) return void native.poolUnqueue(this.#pool, id)
    try {
      forward(this.#crew.get(worker)!.callPort, extras.parcel!)
    } catch (error) {
      native.poolUnqueue(this.#pool, id)
      this.#ledger.totals.failed++
      return this.#ledger.take(id)!.reject(error, true)
    }
    this.#ledger.parcelPosted(extras)
    native.poolParcelPosted(this.#pool, worker)
  }
}
