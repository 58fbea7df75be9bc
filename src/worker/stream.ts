import { wrongType } from '../check.js'
import { breathe } from '../reactor.js'
import { YIELDED } from '../wire/kind.js'
import { encodeResult } from './current.js'
import type { Link } from './link.js'
import type { Host, Running } from './running.js'

// `Flow` in `crates/core/src/calls/streams.rs`.
const CONTINUE = 0
const BREATHE = 1
const PAUSE = 2

export interface StreamHost extends Host {
  readonly link: Link
  /** Runs `code` with `call` as the current call. */
  within<T>(call: Running, code: () => T): T
  /** Looks for other work, now that a stream has given up its slot. */
  paused(): void
}

/** Sends the values of what a stream's target returned, until it ends or is cancelled. */
export async function produce(host: StreamHost, call: Running, result: unknown): Promise<void> {
  const source = result instanceof Promise ? await result : result
  if (call.cancelled) return
  const iterable = source as Partial<AsyncIterable<unknown> & Iterable<unknown>> | undefined
  const openAsync = iterable?.[Symbol.asyncIterator]
  const open = openAsync ?? iterable?.[Symbol.iterator]
  if (typeof open !== 'function' || typeof source !== 'object') {
    throw wrongType("The result of a stream's target", 'a generator or an async generator', source)
  }
  const iterator: Iterator<unknown> | AsyncIterator<unknown> = Reflect.apply(open, source, [])
  const next = (): ReturnType<typeof iterator.next> => iterator.next()
  let suspendedAtYield = false
  try {
    while (!call.cancelled) {
      suspendedAtYield = false
      const pending = host.within(call, next)
      const step = openAsync ? await pending : (pending as IteratorResult<unknown>)
      if (step.done) return
      suspendedAtYield = true
      const value = step.value instanceof Promise ? await step.value : step.value
      const flow = host.link.yield(YIELDED, call.id, encodeResult(value))
      if (flow === CONTINUE) continue
      if (flow === BREATHE) {
        await new Promise<void>(breathe)
      } else if (flow === PAUSE) {
        await new Promise<void>((resolve) => {
          call.resume = resolve
          host.paused()
        })
      } else {
        host.readNotices()
        break
      }
    }
  } finally {
    if (suspendedAtYield) await iterator.return?.()
  }
}
