import { discard, type PortValues as Parcel } from '../codec/index.js'
import { promiseWake } from '../reactor.js'
import { CallTable } from './call-table.js'
import type { Call } from './call.js'
import { MainFunctions } from './main-functions.js'
import type { CheckedCallOptions } from './options.js'
import { unwatch, watch } from './signals.js'

/** A pool's unsettled calls, what each holds until it settles, and the count of outcomes. */
export class Ledger {
  readonly calls = new CallTable()
  readonly totals = { completed: 0, failed: 0, cancelled: 0, refused: 0 }
  /** How many calls still have their parcel here. A thread may be waiting for one. */
  keptParcels = 0
  readonly #onAbort: (call: Call, reason: unknown) => void

  constructor(onAbort: (call: Call, reason: unknown) => void) {
    this.#onAbort = onAbort
  }

  enter(call: Call, parcel: Parcel | undefined, options: CheckedCallOptions | undefined): void {
    this.calls.add(call)
    const signal = options?.signal
    const main = options?.main && new MainFunctions(options.main)
    if (parcel === undefined && signal === undefined && main === undefined) return
    call.extras = { parcel, signal, main, aborted: (reason) => this.#onAbort(call, reason) }
    if (parcel !== undefined) this.keptParcels++
    if (signal !== undefined) watch(signal, call.extras)
    // One of these functions may wake a task.
    if (main !== undefined) promiseWake(1)
  }

  parcelPosted(extras: { parcel: Parcel | undefined }): void {
    extras.parcel = undefined
    this.keptParcels--
  }

  /** Whoever gets the call from here settles it, and counts it. */
  take(id: number): Call | undefined {
    const call = this.calls.take(id)
    if (call?.extras === undefined) return call
    const { parcel, signal, main } = call.extras
    if (signal !== undefined) unwatch(signal, call.extras)
    call.extras = undefined
    if (parcel !== undefined) {
      this.keptParcels--
      discard(parcel.values)
    }
    if (main !== undefined) promiseWake(-1)
    return call
  }
}
