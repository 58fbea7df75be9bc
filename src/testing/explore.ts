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
import { session } from './session.js'
import type { Body, Exploration, ExploreOptions } from './types.js'

const CHECKS = {
  runs: checkLimit,
  seed: (name: string, value: unknown) =>
    checkCount(name, value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  exhaustive: checkBoolean,
  maxSteps: checkLimit,
}

/**
 * Runs `body` under many schedules on a virtual clock. If one fails, this rejects with a
 * `RaceError` that holds the simplest such schedule that it could find.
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
  const { runs, seed = randomInt(2 ** 47), exhaustive, maxSteps } = checkOptions(options, CHECKS)
  return session(body, () =>
    exhaustive
      ? native.explorerExhaustive(runs, maxSteps)
      : native.explorerRandom(seed, runs, maxSteps),
  )
}

/**
 * Runs `body` once, under the `schedule` of a `RaceError`, and settles as `explore` does.
 *
 * @example
 * await replay('v2:0=1', body)
 */
export async function replay(schedule: string, body: Body): Promise<Exploration> {
  checkString('schedule', schedule)
  checkBody(body)
  return session(body, () => openReplay(schedule), schedule)
}

function openReplay(schedule: string): number {
  try {
    return native.explorerReplay(schedule)
  } catch (error) {
    throw wrongType('schedule', (error as Error).message, schedule)
  }
}

function checkBody(body: unknown): void {
  if (typeof body === 'function' && tagOf(body) !== 'AsyncGeneratorFunction') return
  throw wrongType('body', 'an async function or a generator function, to call for each run', body)
}
