import { availableParallelism } from 'node:os'
import { pathToFileURL } from 'node:url'
import { type ResourceLimits, SHARE_ENV, type WorkerOptions } from 'node:worker_threads'
import type { PoolConfig } from '../../native/binding.js'
import { checkMain } from '../call/options.js'
import {
  checkArgs,
  checkArray,
  checkBoolean,
  checkCount,
  type Checked,
  checkFunction,
  checkLimit,
  checkMs,
  checkObject,
  checkOptions,
  checkString,
  wrongType,
  wrongValue,
} from '../check.js'
import { clone, encode } from '../codec/index.js'
import type { WorkerSettings } from '../message/boot.js'

const MAX_THREADS = 1024
const DEFAULT_GRACE = 1000

/** A pool's or an actor's options, checked and with their defaults. */
export interface Settings {
  config: PoolConfig
  main: object | undefined
  context: (() => unknown) | undefined
  boot: WorkerSettings
  worker: WorkerOptions
}

function checkModule(name: string, value: unknown): string {
  const text = typeof value === 'string' ? value : (value as URL | null)?.href
  if (typeof text === 'string' && text !== '') {
    if (/^file:/i.test(text) && URL.canParse(text)) return new URL(text).href
    if (text === value && !/^(\w{2,}:\/\/|data:|node:)/.test(text)) return pathToFileURL(text).href
  }
  throw wrongType(name, 'a file URL or a path', value)
}

/** Every thread gets the data as it is now, whenever it starts. */
function checkWorkerData(name: string, value: unknown): unknown {
  if (encode(value).natives === undefined) return clone(value)
  throw new DOMException(
    `${name} cannot hold a pool, an actor, a handle or a SharedMap. Pass it to pool.setup(), or in a call.`,
    'DataCloneError',
  )
}

function checkRecycle(name: string, value: unknown): { calls?: number; heapMb?: number } {
  return checkOptions(checkObject(name, value), {
    calls: (key: string, calls: unknown) => checkLimit(`${name}.${key}`, calls),
    heapMb(key: string, size: unknown) {
      if (typeof size === 'number' && size > 0) return size
      throw (typeof size === 'number' ? wrongValue : wrongType)(
        `${name}.${key}`,
        'a number of megabytes above 0',
        size,
      )
    },
  })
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
  main: checkMain,
  context: checkFunction,
  around: checkString,
  threadName: checkString,
  argv: (name: string, value: unknown) => checkArray(name, value).map(String),
  trackUnmanagedFds: checkBoolean,
  workerData: checkWorkerData,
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
  teardown: checkString,
  recycle: checkRecycle,
}

const actorChecks = {
  ...commonChecks,
  name: checkString,
  args: (_: string, value: unknown) => checkArgs(value),
}

function withDefaults(given: Checked<typeof poolChecks>, isActor: boolean): Settings {
  const { concurrency = isActor ? Infinity : 1, maxQueue = Infinity, minThreads = 0 } = given
  const cpus = (): number => Math.min(availableParallelism(), MAX_THREADS)
  const threads = given.threads ?? (isActor ? 1 : Math.max(minThreads, cpus()))
  if (concurrency === Infinity && maxQueue !== Infinity) {
    throw new RangeError(`maxQueue must be Infinity when concurrency is, not ${maxQueue}`)
  }
  if (minThreads > threads) {
    throw new RangeError(`minThreads must be at most threads (${threads}), not ${minThreads}`)
  }
  const { module, teardown, around, recycle, main, context } = given
  const named = (['teardown', 'around'] as const).find((name) => given[name] !== undefined)
  if (module === undefined && named !== undefined) {
    throw wrongType(named, 'left out when there is no module to export it', given[named])
  }
  const {
    workerData,
    env,
    execArgv,
    resourceLimits,
    threadName: name,
    argv,
    trackUnmanagedFds,
  } = given
  return {
    config: {
      threads,
      concurrency,
      maxQueue,
      minThreads,
      idleTimeout: given.idleTimeout ?? Infinity,
      grace: given.grace ?? DEFAULT_GRACE,
      stopsThreads: !isActor || given.grace !== undefined,
      isActor,
      hasTeardown: isActor || teardown !== undefined,
      recycleCalls: recycle?.calls ?? Infinity,
      recycleBytes: (recycle?.heapMb ?? Infinity) * 2 ** 20,
    },
    main,
    context,
    boot: { module, teardown, around, isActor, measuresHeap: recycle?.heapMb !== undefined },
    // `Worker` reads inherited options, so this has no prototype.
    worker: {
      __proto__: null,
      workerData,
      env,
      execArgv,
      resourceLimits,
      name,
      argv,
      trackUnmanagedFds,
    } as WorkerOptions,
  }
}

export function poolSettings(options: unknown): Settings {
  const given = typeof options === 'number' ? { threads: options } : options
  return withDefaults(checkOptions(given, poolChecks), false)
}

export function actorSettings(
  options: unknown,
): [Settings, className: string, args: readonly unknown[]] {
  const given = checkOptions(options, actorChecks)
  if (given.module === undefined) throw wrongType('module', 'a file URL or a path', undefined)
  return [withDefaults(given, true), checkString('name', given.name), given.args ?? []]
}
