// The calls that this thread has started.

import { loadHandles, type Parent } from '../message/handles.js'
import { readNow, scheduleEagerPoll } from '../message/inbox.js'
import { native } from '../native.js'
import type { CurrentCall, Host } from './current.js'
import { link } from './link.js'
import { cancelRequests, request, requestSync } from './requests.js'
import type { Target } from './targets.js'

/** From this many blocked calls on one stack, each further one first checks that there is room. */
const DEEP_STACK = 32
/** Arguments that take as much stack as starting and ending a call may. */
const HEADROOM = Array.from({ length: 8192 })

export const thread = {
  /** The call whose code is on the stack, where that is known. */
  current: undefined as Running | undefined,
  /** The call whose blocking nested calls this thread waits for, or 0. */
  blockedIn: 0,
  /** How many calls are on the stack below the current one. */
  depth: 0,
  /** Whether a call may make nested ones. */
  isPool: true,
}

/** The calls that have outlived the poll that started them. */
export const suspended = new Map<number, Running>()

export const host: Host = {
  findCall: () => thread.current?.view(),
  moved: new WeakMap(),
  hasMoved: false,
  executors: [],
  isExitingInOrder: false,
}

export function findRunning(id: number): Running | undefined {
  let call = thread.current
  while (call !== undefined && call.id !== id) call = call.below
  return call ?? suspended.get(id)
}

/** Runs `code` with `call` as the current call. */
export function within<T>(call: Running, code: () => T): T {
  const outer = thread.current
  thread.current = call
  try {
    return code()
  } finally {
    thread.current = outer
  }
}

/** What most calls never use is made on demand. */
export class Running implements Parent {
  readonly id: number
  readonly kind: number
  readonly flags: number
  /** The call that was current when this one started, while that is on the stack. */
  below: Running | undefined = undefined
  target: Target | undefined = undefined
  context: { value: unknown } | undefined = undefined
  ended = false
  cancelled = false
  /** Whether Rust has state for it that only its own end clears: requests, or nested calls. */
  hasDependents = false
  /** Whether what it throws is from a cancelled stream's clean-up. */
  cleanUpThrew = false
  /** Goes on with a paused stream. */
  resume: (() => void) | undefined = undefined
  #reason: unknown = undefined
  #controller: AbortController | undefined = undefined
  #view: CurrentCall | undefined = undefined

  constructor(id: number, kind: number, flags: number) {
    this.id = id
    this.kind = kind
    this.flags = flags
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.cancelled) this.#controller.abort(this.#reason)
    return this.#controller.signal
  }

  cancel(reason: unknown): void {
    this.cancelled = true
    this.#reason = reason
    if (this.hasDependents) cancelRequests(this.id, () => this.signal.reason)
    this.#controller?.abort(reason)
  }

  view(): CurrentCall {
    return (this.#view ??= new View(this))
  }

  willNest(blocking: boolean): void {
    if (this.ended)
      throw new TypeError('The call has ended: make its nested calls before it returns.')
    this.hasDependents = true
    if (!blocking) return scheduleEagerPoll()
    // An overflow between taking a call and ending it would lose the call. Here it is only an error.
    if (thread.depth >= DEEP_STACK) Reflect.apply(Boolean, undefined, HEADROOM)
    thread.blockedIn = this.id
  }
}

class View implements CurrentCall {
  readonly #call: Running
  #pool: object | undefined = undefined

  constructor(call: Running) {
    this.#call = call
  }

  get signal(): AbortSignal {
    this.#refresh()
    return this.#call.signal
  }

  get cancelled(): boolean {
    this.#refresh()
    return this.#call.cancelled
  }

  get context(): unknown {
    return this.#call.context?.value
  }

  get target(): string {
    return this.#call.target!.name
  }

  get pool(): CurrentCall['pool'] {
    const mayNest = thread.isPool && this.#call.kind !== native.CallKind.Setup
    if (mayNest) this.#pool ??= loadHandles().nested(link.nativeId, this.#call)
    return this.#pool as CurrentCall['pool']
  }

  get main(): CurrentCall['main'] {
    return <T>(name: string, args?: readonly unknown[]): Promise<T> => {
      const refusal = this.#refusal()
      if (refusal === undefined) return request(this.#call.id, name, args) as Promise<T>
      const refused = Promise.reject(refusal.reason)
      refused.catch(() => {})
      return refused
    }
  }

  get mainSync(): CurrentCall['mainSync'] {
    return <T>(name: string, args?: readonly unknown[]): T => {
      const refusal = this.#refusal()
      if (refusal !== undefined) throw refusal.reason
      return requestSync(this.#call.id, name, args) as T
    }
  }

  #refresh(): void {
    while (!this.#call.cancelled && !this.#call.ended && readNow());
  }

  #refusal(): { reason: unknown } | undefined {
    this.#call.hasDependents = true
    if (this.#call.cancelled) return this.#call.signal
    if (!this.#call.ended) return undefined
    return {
      reason: new TypeError('The call has ended: use its main functions before it returns.'),
    }
  }
}
