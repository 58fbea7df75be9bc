import { availableParallelism } from 'node:os'
import { pathToFileURL } from 'node:url'
import { type ResourceLimits, SHARE_ENV, type WorkerOptions } from 'node:worker_threads'
import type { PoolConfig } from '../../native/binding.js'
import {
  checkArgs,
  checkArray,
  checkBoolean,
  checkCount,
  type Checked,
  checkLimit,
  checkMs,
  checkOptions,
  checkSignal,
  checkString,
  wrongType,
} from '../check.js'

const MAX_THREADS = 1024
const DEFAULT_GRACE = 1000

/** A pool's or an actor's options, checked and with their defaults. */
export interface Settings {
  config: PoolConfig
  module: string | undefined
  className: string | undefined
  worker: WorkerOptions
}

function checkObject(name: string, value: unknown): object {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value
  throw wrongType(name, 'an object', value)
}

function checkModule(name: string, value: unknown): string {
  const text = typeof value === 'string' ? value : (value as URL | null)?.href
  if (typeof text === 'string' && text !== '') {
    if (/^file:/i.test(text) && URL.canParse(text)) return new URL(text).href
    if (text === value && !/^(\w{2,}:\/\/|data:|node:)/.test(text)) return pathToFileURL(text).href
  }
  throw wrongType(name, 'a file URL or a path', value)
}

function checkMain(name: string, value: unknown): object {
  const functions = checkObject(name, value)
  for (const [key, each] of Object.entries(functions)) {
    if (typeof each !== 'function' && each !== undefined) {
      throw wrongType(`${name}.${key}`, 'a function', each)
    }
  }
  return functions
}

function checkMegabytes(least: number, most = Number.MAX_VALUE) {
  return (name: string, value: unknown): number => {
    if (typeof value !== 'number') throw wrongType(name, 'a number', value)
    if (value >= least && value <= most) return value
    const range = most < Number.MAX_VALUE ? `from ${least} to ${most}` : `${least} or more`
    throw new RangeError(`${name} must be ${range} megabytes, not ${value}`)
  }
}

const commonChecks = {
  module: checkModule,
  concurrency: checkLimit,
  maxQueue: (name: string, value: unknown) => checkCount(name, value, 0, Infinity),
  grace: checkMs,
  workerData: (_: string, value: unknown) => value,
  env: (name: string, value: unknown) =>
    value === SHARE_ENV ? SHARE_ENV : ({ ...checkObject(name, value) } as NodeJS.Dict<string>),
  execArgv: (name: string, value: unknown) =>
    Array.from(checkArray(name, value), (each, index) => checkString(`${name}[${index}]`, each)),
  resourceLimits: (name: string, value: unknown): ResourceLimits =>
    // Outside these ranges, Node aborts the whole process as it sets the thread up.
    checkOptions(checkObject(name, value), {
      maxYoungGenerationSizeMb: checkMegabytes(0),
      maxOldGenerationSizeMb: checkMegabytes(4),
      codeRangeSizeMb: checkMegabytes(0, 4096),
      stackSizeMb: checkMegabytes(0.5),
    }),
}

const poolChecks = {
  ...commonChecks,
  threads: (name: string, value: unknown) => checkCount(name, value, 1, MAX_THREADS),
  minThreads: (name: string, value: unknown) => checkCount(name, value, 0, MAX_THREADS),
  idleTimeout: checkMs,
}

const actorChecks = {
  ...commonChecks,
  name: checkString,
  args: (_: string, value: unknown) => checkArgs(value),
}

function settle(given: Checked<typeof poolChecks>, className?: string): Settings {
  const stateful = className !== undefined
  const { concurrency = stateful ? Infinity : 1, maxQueue = Infinity, minThreads = 0 } = given
  const threads = given.threads ?? (stateful ? 1 : Math.max(minThreads, usableCpus()))
  if (concurrency === Infinity && maxQueue !== Infinity) {
    throw new RangeError(`maxQueue must be Infinity when concurrency is, not ${maxQueue}`)
  }
  if (minThreads > threads) {
    throw new RangeError(`minThreads must be at most threads (${threads}), not ${minThreads}`)
  }
  const { idleTimeout = Infinity, grace = DEFAULT_GRACE } = given
  const evicts = !stateful || given.grace !== undefined
  const { module, workerData, env, execArgv, resourceLimits } = given
  // `Worker` reads inherited options, so this has no prototype.
  const worker = { __proto__: null, workerData, env, execArgv, resourceLimits } as WorkerOptions
  return {
    config: { threads, concurrency, maxQueue, idleTimeout, minThreads, grace, evicts, stateful },
    module,
    className,
    worker,
  }
}

function usableCpus(): number {
  return Math.min(availableParallelism(), MAX_THREADS)
}

export function poolSettings(options: unknown): Settings {
  const given = typeof options === 'number' ? { threads: options } : options
  return settle(checkOptions(given, poolChecks))
}

export function actorSettings(options: unknown): [Settings, args: readonly unknown[]] {
  const given = checkOptions(options, actorChecks)
  if (given.module === undefined) throw wrongType('module', 'a file URL or a path', undefined)
  return [settle(given, checkString('name', given.name)), given.args ?? []]
}

export const callChecks = {
  signal: checkSignal,
  timeout: checkMs,
  transfer: checkArray,
  main: checkMain,
}
export type CheckedCallOptions = Checked<typeof callChecks>

export const mapChecks = {
  signal: checkSignal,
  timeout: checkMs,
  ordered: checkBoolean,
  settle: checkBoolean,
}

export const closeChecks = { force: checkBoolean }
