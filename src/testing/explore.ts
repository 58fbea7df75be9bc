import { randomInt } from 'node:crypto'
import {
  checkBoolean,
  checkCount,
  checkLimit,
  checkOptions,
  checkString,
  wrongType,
} from '../check.js'
import { native } from '../native.js'
import { tagOf } from '../task/index.js'
import { raceError } from './report.js'
import { runOnce, search } from './search.js'
import { session } from './session.js'
import type { Body, Exploration, ExploreOptions } from './types.js'

const MAX_STEPS = 2 ** 31 - 1

const CHECKS = {
  runs: checkLimit,
  seed: (name: string, value: unknown) =>
    checkCount(name, value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  exhaustive: checkBoolean,
  maxSteps: checkLimit,
}

/**
 * Runs `body` under many schedules on a virtual clock. If one fails, this rejects with a
 * `RaceError` that holds the plainest such schedule that it could find.
 *
 * @example
 * await explore(async (sim) => {
 *   const account = new Account(sim.wrap(new MemoryStore()))
 *   await Promise.allSettled([account.withdraw(70), account.withdraw(70)])
 *   assert(account.balance >= 0)
 * })
 */
export async function explore(body: Body, options?: ExploreOptions): Promise<Exploration> {
  checkBody(body)
  const checked = checkOptions(options, CHECKS)
  const { runs = 1000, seed = randomInt(2 ** 47), exhaustive = false, maxSteps = 10_000 } = checked
  const steps = Math.min(maxSteps, MAX_STEPS)
  const open = () =>
    exhaustive ? native.explorerExhaustive(steps) : native.explorerRandom(seed, steps)
  const result = await session(body, search(open, runs))
  if ('schedule' in result) throw raceError(result)
  return result
}

/**
 * Runs `body` once, under the `schedule` of a `RaceError`, and settles as `explore` does.
 *
 * @example
 * await replay('v1:0=1', body)
 */
export async function replay(schedule: string, body: Body): Promise<Exploration> {
  checkString('schedule', schedule)
  checkBody(body)
  const result = await session(body, runOnce(schedule))
  if (result.failure) throw raceError(result)
  return { runs: 1, exhausted: false }
}

function checkBody(body: unknown): void {
  if (typeof body === 'function' && tagOf(body) !== 'AsyncGeneratorFunction') return
  throw wrongType('body', 'an async function or a generator function, to call for each run', body)
}
