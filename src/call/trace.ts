// The `wakepool.call` tracing channel.

import { tracingChannel } from 'node:diagnostics_channel'
import type { Client } from './client.js'
import { nameOf } from './targets.js'

export const calls = tracingChannel<object, object>('wakepool.call')

export const traceOf = ({ pool }: Client, target: unknown): object => ({
  pool,
  target: nameOf(target),
})

/** Ends a trace. */
export type Trace = Omit<PromiseWithResolvers<unknown>, 'promise'>

/** Traces a call that has no promise of its own, as if `submit` had returned one. */
export function trace(client: Client, target: unknown, submit: () => void): Trace {
  const end = Promise.withResolvers()
  let failure: { error: unknown } | undefined
  const traced = calls.tracePromise(
    () => {
      try {
        submit()
      } catch (error) {
        failure = { error }
        end.reject(error)
      }
      return end.promise
    },
    traceOf(client, target),
  )
  traced.catch(() => {})
  if (failure !== undefined) throw failure.error
  return end
}
