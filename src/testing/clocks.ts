// Every way to read the time, on an execution's clock, so that they all agree.

import type { Execution } from './execution.js'
import { type Patcher, standIn } from './stand-in.js'

// Stored schedules depend on where the clocks start. Some code takes an uptime of 0 for "not set".
const EPOCH = Date.UTC(2025, 0, 1)
const UPTIME = 1000

const epochMs = (execution: Execution) => EPOCH + execution.readClock()
const uptimeMs = (execution: Execution) => UPTIME + execution.readClock()
const uptimeNanos = (execution: Execution) => BigInt(uptimeMs(execution)) * 1_000_000n

export function replaceClocks(patch: Patcher, v1: boolean): void {
  replaceDate(patch)
  if (typeof Temporal === 'object') replaceTemporal(patch)
  patch.method(performance, 'now', uptimeMs)
  patch.method(process.hrtime, 'bigint', uptimeNanos)
  patch.method(process, 'hrtime', (execution, [start]: [[number, number]?], real) => {
    // Node's own throws the right error for a bad argument.
    real(start)
    const [seconds, nanos] = start ?? [0, 0]
    const since = uptimeNanos(execution) - BigInt(seconds * 1e9) - BigInt(nanos)
    return [Number(since / 1_000_000_000n), Number(since % 1_000_000_000n)]
  })
  if (v1) return

  patch.value(Date.prototype, 'constructor', Date)
  patch.method(process, 'uptime', (execution) => uptimeMs(execution) / 1000)
  patch.getter(performance, 'timeOrigin', () => EPOCH - UPTIME)
  replaceUserTiming(patch)
  replaceIntl(patch)
}

/** The dates that the stand-in makes are real ones, with the real prototype. */
function replaceDate(patch: Patcher): void {
  const RealDate = Date
  patch.method(RealDate, 'now', epochMs)
  const date = standIn(
    RealDate,
    (execution) => String(new RealDate(epochMs(execution))),
    (execution, args) => (args.length === 0 ? [epochMs(execution)] : args),
  )
  patch.value(globalThis, 'Date', date)
}

function replaceTemporal(patch: Patcher): void {
  const { Now, Instant } = Temporal
  const instant = (execution: Execution) => Instant.fromEpochMilliseconds(epochMs(execution))
  const zoned = (execution: Execution, [zone = Now.timeZoneId()]: [string?]) =>
    instant(execution).toZonedDateTimeISO(zone)
  patch.method(Now, 'instant', instant)
  patch.method(Now, 'zonedDateTimeISO', zoned)
  for (const type of ['DateTime', 'Date', 'Time'] as const) {
    patch.method(Now, `plain${type}ISO`, (execution, args: [string?]) =>
      zoned(execution, args)[`toPlain${type}`](),
    )
  }
}

/** A formatter that is given no date formats the present. */
function replaceIntl(patch: Patcher): void {
  const { prototype } = Intl.DateTimeFormat
  const orNow = (execution: Execution, [date = epochMs(execution)]: [unknown?], real: Function) =>
    real(date)
  patch.method(prototype, 'formatToParts', orNow)
  patch.getter(prototype, 'format', (_, __, real) => standIn(real() as Function, orNow))
}

interface Span {
  start?: unknown
  end?: unknown
  duration?: unknown
}

/** A mark that is given no time, and a measure that is given no end, take the present. */
function replaceUserTiming(patch: Patcher): void {
  patch.method(performance, 'mark', (execution, args: [string?, { startTime?: number }?], real) => {
    const [name, options] = args
    if (args.length === 0 || options?.startTime !== undefined) return real(...args)
    return real(name, { ...options, startTime: uptimeMs(execution) })
  })
  patch.method(performance, 'measure', (execution, args: [string?, unknown?, string?], real) => {
    const [name, from, endMark] = args
    const span: Span = typeof from === 'object' ? { ...from } : { start: from }
    const end = endMark ?? span.end ?? (span.start === undefined ? undefined : span.duration)
    if (args.length === 0 || end !== undefined) return real(...args)
    return real(name, { ...span, end: uptimeMs(execution) })
  })
}
