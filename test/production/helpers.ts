import { subscribe, tracingChannel, unsubscribe } from 'node:diagnostics_channel'
import { onTestFinished } from 'vitest'
import { over, reasonOf } from '../faults/helpers'
import { ARRIVED, GATE } from './fixtures/cells.mjs'

export * from '../faults/helpers'
export * from './fixtures/cells.mjs'

export const { module, kinds, command, script, makePool, makeActor } = over(
  new URL('fixtures/work.mjs', import.meta.url),
)

/** Blocks one thread, and gives the function that lets it go and promises that thread's id. */
export async function occupy(pool, options?) {
  const arrived = pool.read(ARRIVED)
  const held = pool.run('hold', [ARRIVED, GATE], options)
  held.catch(() => {})
  await Promise.race([held, pool.reaches(ARRIVED, arrived + 1)])
  return () => (pool.open(GATE), held)
}

/** What the channel `wakepool.thread` says of a pool from now on. */
export function threadEvents(pool) {
  const events = []
  const listener = (message) => message.pool === pool && events.push(message)
  subscribe('wakepool.thread', listener)
  onTestFinished(() => void unsubscribe('wakepool.thread', listener))
  return events
}

/** What `act` throws, or what its promise or its iterator's first step rejects with. */
export const failureOf = (act) =>
  reasonOf(Promise.try(act).then((made) => (made?.next ? made.next() : made)))

/** What the tracing channel `wakepool.call` says of a pool from now on. */
export function traceCalls(pool) {
  const [events, channel] = [[], tracingChannel('wakepool.call')]
  const subscribers = Object.fromEntries(
    ['start', 'end', 'asyncStart', 'asyncEnd', 'error'].map((name) => [
      name,
      (message) => message.pool === pool && events.push({ name, message }),
    ]),
  )
  channel.subscribe(subscribers)
  onTestFinished(() => void channel.unsubscribe(subscribers))
  return events
}
