import { inspect } from 'node:util'
import { WakepoolError } from '../errors.js'
import { type Execution, type Failure, UNCONTROLLED } from './execution.js'
import type { RaceError, TraceEvent } from './types.js'

/** A longer timeline shows this many events from each end. */
const SHOWN = 30

const UNREPEATABLE =
  'The body does not behave the same twice under one schedule, so it cannot be replayed. ' +
  `Look for state that outlives a run, and for chance other than Math.random. ${UNCONTROLLED}`

interface Finding {
  schedule: string
  runs: number
  /** False if the body did different things under one schedule. */
  repeats: boolean
}

export function raceError(
  { failure, trace }: Execution,
  { runs, schedule, repeats }: Finding,
): RaceError {
  const what = `Run ${runs} ${failure ? `failed with ${describe(failure)}` : 'did not repeat the events of an earlier one.'}`
  const paragraphs = repeats
    ? [what, timeline(trace), `Replay it with: await replay('${schedule}', body)`]
    : [UNREPEATABLE, what, timeline(trace)]
  const options = failure && { cause: failure.cause }
  const error = new WakepoolError('ERR_WAKEPOOL_RACE', paragraphs.join('\n\n'), options)
  // Not enumerable, or Node would print the timeline a second time.
  Object.defineProperty(error, 'trace', { value: trace, writable: true, configurable: true })
  return Object.assign(error, { schedule, runs }) as RaceError
}

function describe({ kind, cause }: Failure): string {
  const isError = cause instanceof Error || Error.isError(cause)
  const shown = isError ? `${cause.name}: ${cause.message}`.trimEnd() : inspect(cause)
  return kind === 'unhandled rejection' || kind === 'uncaught exception'
    ? `an ${kind}, ${shown}`
    : shown
}

function timeline(trace: TraceEvent[]): string {
  if (trace.length === 0) return '  (no event came before that)'
  const width = String(trace.at(-1)!.at).length + 2
  const line = ({ at, label, sameTurn }: TraceEvent) =>
    `${String(at).padStart(width)} ms  ${label}${sameTurn ? ', in the same turn' : ''}`
  const hidden = trace.length - 2 * SHOWN
  if (hidden < 2) return trace.map(line).join('\n')
  const gap = `  … ${hidden} more events, in the error's trace …`
  return [...trace.slice(0, SHOWN).map(line), gap, ...trace.slice(-SHOWN).map(line)].join('\n')
}
