// Node's timer objects, on a run's clock. They are not @sinonjs/fake-timers' own, because they must
// share one queue with I/O, and keep Node's rules: a wrong order here would be reported as a race.

import { AsyncResource } from 'node:async_hooks'
import { wrongType } from '../check.js'
import { MAX_DELAY } from '../clock.js'
import { current } from './current.js'
import type { Run } from './run.js'

/** The timers whose number has been asked for. The numbers are far above Node's own. */
const numbered = new WeakMap<Run, Map<number, Timeout>>()
let lastNumber = 2 ** 40

abstract class Handle {
  protected cancel: (() => void) | undefined = undefined
  protected readonly call: () => void
  private refed = true

  constructor(callback: unknown, args: unknown[]) {
    if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback)
    const context = new AsyncResource('wakepool.timer')
    this.call = () =>
      context.runInAsyncScope(callback as (...args: unknown[]) => void, this, ...args)
  }

  ref(): this {
    this.refed = true
    return this
  }

  /** It still fires, as it does in a process that something else keeps alive. */
  unref(): this {
    this.refed = false
    return this
  }

  hasRef(): boolean {
    return this.refed
  }

  close(): this {
    this.cancel?.()
    this.cancel = undefined
    return this
  }

  [Symbol.dispose](): void {
    this.close()
  }
}

export class Immediate extends Handle {
  /** Keeps Node's `clearImmediate` from unlinking this from a queue that it was never in. */
  readonly _destroyed = true

  constructor(run: Run, callback: unknown, args: unknown[]) {
    super(callback, args)
    this.cancel = run.timer('setImmediate', 0, this.call)
  }
}

export class Timeout extends Handle {
  private readonly label: string
  private readonly ms: number
  private readonly repeats: boolean
  private number: number | undefined = undefined

  constructor(run: Run, name: string, callback: unknown, delay: unknown, args: unknown[]) {
    super(callback, args)
    const ms = Number(delay)
    this.ms = ms >= 1 && ms <= MAX_DELAY ? Math.trunc(ms) : 1
    this.label = `${name}(${this.ms})`
    this.repeats = name === 'setInterval'
    this.arm(run)
  }

  /** The timeout that `clearTimeout` was given, as an object or by number, if it is one of these. */
  static find(given: unknown): Timeout | undefined {
    if (given instanceof Timeout) return given
    if (typeof given === 'object' || current === undefined) return undefined
    return numbered.get(current)?.get(Number(given))
  }

  /** Starts it over, even if it has fired, but not if it was cleared. */
  refresh(): this {
    if (this.cancel === undefined || current === undefined) return this
    this.cancel()
    this.arm(current)
    return this
  }

  [Symbol.toPrimitive](): number {
    this.number ??= ++lastNumber
    if (current) numbered.set(current, (numbered.get(current) ?? new Map()).set(this.number, this))
    return this.number
  }

  private arm(run: Run): void {
    this.cancel = run.timer(this.label, this.ms, () => {
      this.call()
      if (this.repeats) this.refresh()
    })
  }
}
