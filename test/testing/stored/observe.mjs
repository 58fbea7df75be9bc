import { createHash } from 'node:crypto'
import { replay } from 'wakepool/testing'
import * as bodies from './bodies.mjs'

const LONG = 100

/** All that can be seen of one replay. A long trace is given by its length and its hash. */
export async function observe(name, schedule) {
  const notes = []
  const program = { ...bodies }[name]
  const body = (sim) => program(sim, (...values) => void notes.push(JSON.stringify(values)))
  const failure = await replay(schedule, body).then(
    () => undefined,
    (error) => error,
  )
  const seen = notes.join('')
  // Only a failure has a trace.
  const { trace } =
    failure ??
    (await replay(schedule, (sim) => body(sim).then(() => Promise.reject())).catch((it) => it))
  const text = trace.map(({ at, label, sameTurn }) => `${sameTurn ? '+' : at} ${label}`).join('; ')
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 16)
  return {
    outcome: failure ? (failure.cause.code ?? failure.cause.name) : 'pass',
    trace: trace.length > LONG ? `${trace.length} events, ${hash}` : text,
    notes: seen,
  }
}
