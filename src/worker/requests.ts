// This thread's requests to run `main` functions. The pool is told which of them are being
// waited for, so that a blocked caller can tell when it is what everything waits on.

import { checkArgs, checkString } from '../check.js'
import { encodeArgs } from '../codec/index.js'
import type { Frame } from '../message/frame.js'
import { block, on, schedulePoll } from '../message/inbox.js'
import { reach, stageFor } from '../message/stage.js'
import { thisThread } from '../message/thread.js'
import { native } from '../native.js'
import { link } from './link.js'

const { Outcome } = native

interface Request {
  call: number
  settle(outcome: number, value: unknown): void
}

const pending = new Map<number, Request>()
let last = 0

function send(name: unknown, args: unknown, request: Request): void {
  let encoded = encodeArgs([checkString('name', name), ...checkArgs(args)])
  // Without a destination the call is cancelled, and the event that says so settles this.
  const [to, pool, call] = native.workerMainOf(link.worker, request.call) ?? []
  if (to !== undefined) encoded = reach(to, encoded)
  last = (last + 1) >>> 0
  if (to !== undefined)
    native.sendRequest(
      to,
      pool!,
      call!,
      thisThread,
      last,
      stageFor(to, encoded),
      encoded.buffer,
      encoded.length,
    )
  pending.set(last, request)
}

export function request(call: number, name: unknown, args: unknown): Promise<unknown> {
  let state: 'unawaited' | 'awaited' | 'settled' = 'unawaited'
  const reply = new Reply((resolve, reject) => {
    send(name, args, {
      call,
      settle(outcome, value) {
        if (state === 'awaited') native.workerAwaitReplies(link.worker, call, -1)
        state = 'settled'
        if (outcome === Outcome.Cancelled) reply.silence()
        if (outcome === Outcome.Returned) resolve(value)
        else reject(value)
      },
    })
  })
  reply.chain.onAwait = () => {
    if (state !== 'unawaited') return
    state = 'awaited'
    native.workerAwaitReplies(link.worker, call, 1)
  }
  schedulePoll()
  return reply
}

export function requestSync(call: number, name: unknown, args: unknown): unknown {
  const reply: { outcome?: number; value?: unknown } = Object.create(null)
  send(name, args, { call, settle: (outcome, value) => Object.assign(reply, { outcome, value }) })
  native.workerAwaitReplies(link.worker, 0, 1)
  try {
    while (reply.outcome === undefined) block(Infinity)
  } finally {
    native.workerAwaitReplies(link.worker, 0, -1)
  }
  if (reply.outcome !== Outcome.Returned) throw reply.value
  return reply.value
}

/** Fails the requests of a cancelled call. */
export function cancelRequests(call: number, reason: () => unknown): void {
  for (const [number, each] of pending) {
    if (each.call === call && pending.delete(number)) each.settle(Outcome.Cancelled, reason())
  }
}

on(native.FrameKind.Reply, (frame: Frame) => {
  const [number, outcome] = [frame.field(0), frame.field(1)]
  const found = pending.get(number)
  if (found === undefined) return frame.skip()
  pending.delete(number)
  try {
    found.settle(
      outcome,
      outcome === Outcome.Cancelled ? AbortSignal.abort().reason : frame.value(),
    )
  } catch (error) {
    found.settle(Outcome.Threw, error)
  }
})

/** A promise that, with all those chained on it, knows when something waits for a value. */
class Reply extends Promise<unknown> {
  chain: { onAwait?(): void; readonly links: Reply[] } = { links: [this] }

  override then<A = unknown, B = never>(
    onValue?: ((value: unknown) => A | PromiseLike<A>) | null,
    onError?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const next = super.then(onValue, onError)
    const link = next as Promise<unknown> as Reply
    link.chain = this.chain
    this.chain.links.push(link)
    if (onValue) this.chain.onAwait?.()
    return next
  }

  /** Cancelling a call must not end its thread over a promise that nobody awaits. */
  silence(): void {
    for (const link of this.chain.links.splice(0)) link.catch(() => {})
  }
}
