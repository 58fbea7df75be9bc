// `split`: one call whose ranges run on many threads.

import { checkCount, checkOptions } from '../check.js'
import type { Frame } from '../message/frame.js'
import { native } from '../native.js'
import type { Client, Send } from './client.js'
import { splitChecks } from './options.js'
import { Call, cancel, forget } from './pending.js'
import { PolledCall, PromiseCall } from './run.js'

const { Results } = native.FrameKind

/** Each range has a result, and an array holds no more. */
const MAX_RANGES = 2 ** 24

/** Gathers the ranges' results, and settles `whole` once no range is still running. */
class SplitCall extends Call {
  readonly #whole: Call
  readonly #results: unknown[] = []
  #failure: { error: unknown; ours: boolean } | undefined

  constructor(whole: Call) {
    super(whole.client)
    this.#whole = whole
  }

  override get blocking(): boolean {
    return this.#whole.blocking
  }

  override get isOpenEnded(): boolean {
    return true
  }

  resolve(value: unknown, part: number): void {
    const results = this.#results
    // Ranges end in any order, and an array with a wide gap would become a hash table.
    while (results.length < part) results.push(undefined)
    results[part] = value
  }

  reject(error: unknown, ours: boolean): void {
    this.#failure ??= { error, ours }
  }

  override abort(reason: unknown, ours: boolean): void {
    if (this.#failure !== undefined) return
    this.reject(reason, ours)
    cancel(this, reason)
  }

  override handle(frame: Frame): void {
    if (frame.kind !== Results) return this.#release()
    try {
      for (let index = 0, count = frame.field(2); index < count; index++)
        this.resolve(frame.packedValue(index === 0), frame.packedPart)
    } catch (error) {
      this.abort(error, true)
    }
  }

  #release(): void {
    forget(this)
    const failure = this.#failure
    if (failure === undefined) this.#whole.resolve(this.#results, 0, 0)
    else this.#whole.reject(failure.error, failure.ours, 0, 0)
  }
}

function submit(
  whole: Call,
  target: unknown,
  length: unknown,
  args: unknown,
  options: unknown,
): void {
  const end = checkCount('length', length, 0, Number.MAX_SAFE_INTEGER)
  const { pieces = 0 } = checkOptions(options, splitChecks)
  if (Math.min(pieces, end) > MAX_RANGES) checkCount('pieces', pieces, 1, MAX_RANGES)
  const send: Send = (caller, number, flags, size, buffer) =>
    native.callerSplit(caller, end, pieces, number, flags, size, buffer)
  whole.client.call(
    new SplitCall(whole),
    target,
    args,
    options,
    native.Flag.WholeTimeout,
    splitChecks,
    send,
  )
}

export function split(
  client: Client,
  target: unknown,
  length: unknown,
  args: unknown,
  options: unknown,
): Promise<unknown> {
  const whole = new PromiseCall(client)
  try {
    submit(whole, target, length, args, options)
    return whole.promise
  } catch (error) {
    return Promise.reject(error)
  }
}

export function splitSync(
  client: Client,
  target: unknown,
  length: unknown,
  args: unknown,
  options: unknown,
): unknown {
  const whole = new PolledCall(client, true)
  submit(whole, target, length, args, options)
  return whole.wait(splitSync)
}
