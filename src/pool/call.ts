import type { PortValues as Parcel } from '../codec/index.js'
import type { Watcher } from '../signals.js'
import type { MainFunctions } from './main-functions.js'

/** What only some calls have. */
interface Extras extends Watcher {
  parcel: Parcel | undefined
  signal: AbortSignal | undefined
  main: MainFunctions | undefined
}

/** The caller's end of an accepted call. It hears `resolve` or `reject`, once. */
export abstract class Call {
  id = 0
  extras: Extras | undefined = undefined

  /** Whether the caller waits for it without an event loop. */
  get blocking(): boolean {
    return false
  }

  /** Whether the caller has found room for it. A stream that resumes may take that at any time. */
  get admitted(): boolean {
    return false
  }

  abstract resolve(value: unknown, weight: number): void
  /** An error that is `ours` was made for this call alone, so its stack may be added to. */
  abstract reject(error: unknown, ours: boolean): void
  /** Only a stream's call is sent values. */
  yielded(_value: unknown, _weight: number, _worker: number): void {}
}
