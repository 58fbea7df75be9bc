import { encode, type Encoded, encodeThrown } from '../codec/index.js'
import { native } from '../native.js'
import type { Inbound } from '../wire/inbound.js'
import { ANSWER, REBUFF, UNHEARD } from '../wire/kind.js'
import { stage } from '../wire/outbound.js'
import type { Call } from './call.js'
import type { Crew } from './crew.js'
import { MainFunctions } from './main-functions.js'

/** Runs the `main` functions that threads ask for, and sends back what they give. */
export class Answers {
  /** Functions that are running, or whose promise is pending. */
  owed = 0
  readonly #pool: number
  readonly #crew: Crew

  constructor(pool: number, crew: Crew) {
    this.#pool = pool
    this.#crew = crew
  }

  /** Serves the `ASK` frame that `inbound` is at. */
  serve(inbound: Inbound, call: Call | undefined): void {
    const { worker, detail: request } = inbound
    const port = this.#crew.get(worker)?.port
    if (call === undefined) {
      inbound.skip(port)
      return this.tell(UNHEARD, worker, request, encode(undefined))
    }
    const rebuff = (error: unknown): void => this.#reply(REBUFF, worker, request, error)
    const answer = (value: unknown): void => this.#reply(ANSWER, worker, request, value)
    this.owed++
    try {
      const [name, ...args] = inbound.value(port) as [string, ...unknown[]]
      const result = MainFunctions.invoke(call.extras?.main, name, args)
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') answer(result)
      else Promise.resolve(result).then(answer, rebuff)
    } catch (error) {
      rebuff(error)
    }
  }

  #reply(kind: number, worker: number, request: number, value: unknown): void {
    try {
      this.tell(kind, worker, request, kind === ANSWER ? encode(value) : encodeThrown(value))
    } catch (error) {
      this.tell(REBUFF, worker, request, encodeThrown(error))
    }
    this.owed--
  }

  /** Sends a value to a thread, if that is still there. */
  tell(kind: number, worker: number, detail: number, encoded: Encoded): void {
    const thread = this.#crew.get(worker)
    if (thread === undefined) return
    const tag = stage(kind, encoded, thread.port)
    native.poolTell(this.#pool, tag, worker, detail, encoded.buffer, encoded.length)
  }
}
