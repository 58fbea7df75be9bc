// The course of an exploration: search, check that the failure repeats, and shrink it.

import { isDeepStrictEqual } from 'node:util'
import { wrongType } from '../check.js'
import { native } from '../native.js'
import type { Failure, Run } from './run.js'
import type { Search } from './session.js'
import type { Exploration, TraceEvent } from './types.js'

// What `explorerSearch` returns.
const STARTED = 0
const EXHAUSTED = 1
const UNREPEATABLE = 3

/** A run to report. */
export interface Finding {
  schedule: string
  trace: TraceEvent[]
  failure: Failure | undefined
  runs: number
  /** False if the body did different things under one schedule. */
  repeats: boolean
}

export function* search(open: () => number, maxRuns: number): Search<Exploration | Finding> {
  const explorer = open()
  try {
    let firstPass: string | undefined
    for (let runs = 1; ; runs++) {
      const run = yield explorer
      if (run.failure) return yield* pinDown(explorer, finding(explorer, run, runs), firstPass)
      firstPass ??= native.explorerSchedule(explorer)
      const next = native.explorerSearch(explorer)
      if (next === UNREPEATABLE) return { ...finding(explorer, run, runs), repeats: false }
      if (next !== STARTED || runs === maxRuns) return { runs, exhausted: next === EXHAUSTED }
    }
  } finally {
    native.explorerClose(explorer)
  }
}

export function* runOnce(schedule: string): Search<Finding> {
  const explorer = openReplay(schedule)
  try {
    return { ...finding(explorer, yield explorer, 1), schedule }
  } finally {
    native.explorerClose(explorer)
  }
}

function openReplay(schedule: string): number {
  try {
    return native.explorerReplay(schedule)
  } catch (error) {
    throw wrongType('schedule', (error as Error).message, schedule)
  }
}

function finding(explorer: number, { trace, failure }: Run, runs: number): Finding {
  return { schedule: native.explorerSchedule(explorer), trace, failure, runs, repeats: true }
}

function* pinDown(explorer: number, found: Finding, pass: string | undefined): Search<Finding> {
  const unrepeatable = { ...found, repeats: false }
  if (!alike(found, yield* runOnce(found.schedule))) return unrepeatable
  // State that outlives a run can make every schedule fail from then on.
  if (pass !== undefined && (yield* runOnce(pass)).failure) return unrepeatable

  let schedule = native.explorerShrink(explorer, true)
  const failures = new Map([[found.schedule, found]])
  while (schedule === null) {
    const run = yield explorer
    const failed = run.failure?.kind === found.failure!.kind
    if (failed) {
      const candidate = finding(explorer, run, found.runs)
      failures.set(candidate.schedule, candidate)
    }
    schedule = native.explorerShrink(explorer, failed)
  }
  const plainest = failures.get(schedule)!
  return alike(plainest, yield* runOnce(schedule)) ? plainest : unrepeatable
}

function alike(one: Finding, other: Finding): boolean {
  return one.failure?.kind === other.failure?.kind && isDeepStrictEqual(one.trace, other.trace)
}
