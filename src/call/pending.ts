// This thread's calls that have been accepted, and the one function that settles them.

import { readCause } from '../message/failures.js'
import type { Frame } from '../message/frame.js'
import { counts, hooks, on, schedulePoll } from '../message/inbox.js'
import { stageReason } from '../message/stage.js'
import { native } from '../native.js'
import { Scope } from '../scope.js'
import { type Watcher, watchSignals } from '../signals.js'
import { CallTable } from './call-table.js'
import type { Client } from './client.js'

const { Returned, Threw, Failed, Refused, Results, Yielded, Released, Unread } = native.FrameKind

// The map is not weak, which is slow to collect, since every call comes to an end.
// The newest goes first, because cancelling a running call frees its thread for a queued one.
export const { watch, unwatch } = watchSignals(new Map(), 'newest first')

/** What only some calls have. */
interface Extras extends Watcher {
  signal: AbortSignal | undefined
  main: object | undefined
  /** Where `main` functions run, if the call or its pool has any. */
  scope: Scope | undefined
}

/** The caller's end of a call. It hears `resolve` or `reject` once or, if it has parts, once for each. */
export abstract class Call {
  id = 0
  /** Also keeps the pool from being collected. */
  readonly client: Client
  extras: Extras | undefined = undefined

  constructor(client: Client) {
    this.client = client
  }

  /** Whether the caller waits for it without an event loop. */
  get blocking(): boolean {
    return false
  }

  /** Whether it stays pending through outcomes, until it forgets itself. Rust holds the process for it. */
  get isOpenEnded(): boolean {
    return false
  }

  abstract resolve(value: unknown, part: number, size: number): void
  /** An error that is `ours` was made for this call alone, so its stack may be added to. */
  abstract reject(error: unknown, ours: boolean, part: number, size: number): void

  /** Gives the call up, unless it has settled. */
  abort(reason: unknown, ours: boolean): void {
    if (!forget(this)) return
    cancel(this, reason)
    this.reject(reason, ours, 0, 0)
  }

  /** For a map, a split or a stream: any event but an outcome. */
  handle(frame: Frame): void {
    frame.skip()
  }
}

export const pending = new CallTable<Call>()

export function remember(
  call: Call,
  signal: AbortSignal | undefined,
  main: object | undefined,
): void {
  pending.add(call)
  counts.expected++
  if (!call.isOpenEnded) counts.holds++
  schedulePoll()
  const hasMain = main !== undefined || call.client.main !== undefined
  if (signal === undefined && !hasMain) return
  const scope = hasMain ? new Scope() : undefined
  call.extras = { signal, main, scope, aborted: (reason) => call.abort(reason, false) }
  // One of these functions may wake a task.
  if (hasMain) counts.wakers++
  try {
    if (signal !== undefined) watch(signal, call.extras)
  } catch (error) {
    // The caller gets this error, so the call must not go on unheard.
    forget(call)
    cancel(call, undefined, native.Total.Failed)
    throw error
  }
}

/** Returns whether the call was pending. Whoever gets true settles it. */
export function forget(call: Call): boolean {
  if (pending.take(call.id) === undefined) return false
  counts.expected--
  if (!call.isOpenEnded) counts.holds--
  const { extras } = call
  if (extras === undefined) return true
  call.extras = undefined
  if (extras.signal !== undefined) unwatch(extras.signal, extras)
  if (extras.scope !== undefined) counts.wakers--
  return true
}

/** Cancels a call in Rust. Returns whether a thread still runs it. */
export function cancel(call: Call, reason: unknown, total = native.Total.Cancelled): boolean {
  schedulePoll()
  return native.callerAbort(call.client.handle, call.id, total, ...stageReason(reason))
}

/** Gives a call, or some of its parts, the outcome in this frame. */
function settle(frame: Frame): void {
  const { kind } = frame
  const call = pending.get(frame.field(0))
  if (call === undefined) return frame.skip()
  if (!call.isOpenEnded) forget(call)
  const part = frame.field(1)
  const amount = frame.field(2)
  let failed = kind !== Returned
  let value: unknown
  try {
    value = kind === Failed ? readCause(frame, 3, call.client.info.module) : frame.value()
  } catch (error) {
    failed = true
    value = error
  }
  if (!failed) return call.resolve(value, part, amount)
  if (kind !== Failed) return call.reject(value, true, part, amount)
  // Parts that fail together share the error.
  for (let index = 0; index < amount; index++) call.reject(value, amount === 1, part + index, 0)
}

function passOn(frame: Frame): void {
  const call = pending.get(frame.field(0))
  if (call === undefined) frame.skip()
  else call.handle(frame)
}

for (const kind of [Returned, Threw, Failed]) on(kind, settle)
for (const kind of [Refused, Results, Yielded, Released, Unread]) on(kind, passOn)
hooks.sleeping = () => pending.trim()
