// Node's timers, on an execution's clock. They share one queue with I/O and keep Node's rules, since
// any difference would be reported as a race.
//
// The members that begin with `_` are Node's private ones. A `clearTimeout` or `clearImmediate` that
// was captured before the exploration goes by them. globals.test.ts fails if Node changes them.

import { AsyncResource } from 'node:async_hooks'
import timers from 'node:timers'
import { MAX_DELAY } from '../clock.js'
import { current } from './current.js'
import type { Execution } from './execution.js'
import type { Patcher, Virtual } from './stand-in.js'

type Callback = (...args: unknown[]) => void

/** The timeouts whose id has been asked for, and so may be cleared by it. */
const byId = new WeakMap<Execution, Map<number, Timeout>>()

export function replaceTimers(patch: Patcher): void {
  // Node's own functions throw the right errors for bad arguments.
  const timeout =
    (name: string): Virtual<[Callback, number?, ...unknown[]]> =>
    (execution, [callback, ms, ...args], real) =>
      typeof callback === 'function' && typeof ms !== 'bigint'
        ? new Timeout(execution, name, callback, ms, args)
        : real(callback, ms)
  const clear: Virtual<[unknown]> = (execution, [timer], real) => {
    const isId = typeof timer === 'number' || typeof timer === 'string'
    const found = isId ? byId.get(execution)?.get(Number(timer)) : timer
    if (found instanceof Timeout) found.close()
    else real(timer)
  }
  for (const owner of [globalThis, timers]) {
    patch.method(owner, 'setTimeout', timeout('setTimeout'))
    patch.method(owner, 'setInterval', timeout('setInterval'))
    patch.method(owner, 'clearTimeout', clear)
    patch.method(owner, 'clearInterval', clear)
    patch.method(owner, 'setImmediate', (execution, [callback, ...args]: [Callback], real) =>
      typeof callback === 'function' ? new Immediate(execution, callback, args) : real(callback),
    )
    patch.method(owner, 'clearImmediate', (_, [immediate]: [unknown], real) =>
      immediate instanceof Immediate ? immediate[Symbol.dispose]() : real(immediate),
    )
  }

  patch.method(AbortSignal, 'timeout', (execution, [ms]: [number], real) => {
    if (typeof ms !== 'number' || ms !== ms >>> 0) return real(ms)
    const controller = new AbortController()
    const abort = () =>
      controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'))
    new Timeout(execution, 'AbortSignal.timeout', abort, ms)
    return controller.signal
  })
}

/** One that is unreferenced still fires, as it does in a process that something else keeps alive. */
abstract class Handle {
  #refed = true

  ref(): this {
    this.#refed = true
    return this
  }

  unref(): this {
    this.#refed = false
    return this
  }

  hasRef(): boolean {
    return this.#refed
  }
}

export class Immediate extends Handle {
  readonly #cancel: () => void
  readonly #v1: boolean
  #pending = true

  constructor(execution: Execution, callback: Callback, args: unknown[] = []) {
    super()
    const context = new AsyncResource('wakepool.timer')
    this.#v1 = execution.v1
    this.#cancel = execution.timer('setImmediate', 0, () => {
      this.#pending = false
      context.runInAsyncScope(callback, this, ...args)
    })
  }

  override hasRef(): boolean {
    return this.#pending && super.hasRef()
  }

  [Symbol.dispose](): void {
    this.#pending = false
    this.#cancel()
  }

  get _destroyed(): boolean {
    return !this.#pending
  }

  /** Node's `clearImmediate` reads this first. Given a function, it would corrupt its own queue. */
  get _onImmediate(): undefined {
    if (!this.#v1) this[Symbol.dispose]()
    return undefined
  }
}

export class Timeout extends Handle {
  readonly #context = new AsyncResource('wakepool.timer')
  readonly #callback: Callback
  readonly #args: unknown[]
  readonly #name: string
  readonly #ms: number
  readonly #v1: boolean
  /** Set while it is pending or its callback runs. */
  #cancel: (() => void) | undefined = undefined
  #cleared = false

  constructor(
    execution: Execution,
    name: string,
    callback: Callback,
    delay: unknown,
    args: unknown[] = [],
  ) {
    super()
    const ms = Number(delay)
    this.#ms = ms >= 1 && ms <= MAX_DELAY ? Math.trunc(ms) : 1
    this.#name = name
    this.#callback = callback
    this.#args = args
    this.#v1 = execution.v1
    this.#start(execution)
  }

  /** Starts it over, even if it has fired, but not if it was cleared. */
  refresh(): this {
    if (!this.#cleared && current !== undefined) this.#start(current)
    return this
  }

  close(): this {
    this.#cancel?.()
    this.#cancel = undefined
    this.#cleared = true
    return this
  }

  [Symbol.dispose](): void {
    this.close()
  }

  /** An async id, as a real timer's is, so the two never clash. */
  [Symbol.toPrimitive](): number {
    const id = this.#context.asyncId()
    if (current !== undefined) byId.getOrInsert(current, new Map()).set(id, this)
    return id
  }

  get _destroyed(): boolean {
    return this.#cancel === undefined
  }

  get _idleTimeout(): number {
    return this.#cleared ? -1 : this.#ms
  }

  get _repeat(): number | null {
    return this.#name === 'setInterval' ? this.#ms : null
  }

  get _onTimeout(): Callback | undefined {
    return this.#cleared || this.#v1 ? undefined : this.#callback
  }

  /** Node's `clearTimeout` sets this to null, and then leaves a `_destroyed` timer alone. */
  set _onTimeout(_: unknown) {
    this.close()
  }

  #start(execution: Execution): void {
    this.#cancel?.()
    const cancel = execution.timer(`${this.#name}(${this.#ms})`, this.#ms, () => {
      this.#context.runInAsyncScope(this.#callback, this, ...this.#args)
      if (this._repeat !== null) this.refresh()
      else if (this.#cancel === cancel) this.#cancel = undefined
    })
    this.#cancel = cancel
  }
}
