import { execFile } from 'node:child_process'
import { setImmediate } from 'node:timers/promises'
import { promisify } from 'node:util'
import { FakeSource, PENDING, pollFn, runAsync, runLoop, runTask } from 'wakepool'

/** Each gives a promise, so that one test serves all three. */
export const executors = [
  ['runTask', async (task) => runTask(task)],
  ['runLoop', async (task) => runLoop(task)],
  ['runAsync', (task) => runAsync(task)],
]

export const source = (remaining, name = 'source', channel = undefined) =>
  new FakeSource({ remaining, name, channel })

export const never = (drop = undefined) => pollFn(() => PENDING, drop)

export const code = (kind) => ({ name: 'WakepoolError', code: `ERR_WAKEPOOL_${kind}` })

/** Waits for `task`, and then notes `name`, however it ended. */
export function* noting(log, name, task = never()) {
  try {
    return yield* task
  } finally {
    log.push(name)
  }
}

export function* failing(error, after = 0) {
  yield* source(after)
  throw error
}

/** Gives what `task` gives or throws. */
export function* attempt(task) {
  try {
    return yield* task
  } catch (error) {
    return error
  }
}

export function thrownBy(action) {
  try {
    action()
  } catch (error) {
    return error
  }
  throw new Error('Nothing was thrown')
}

/** A leaf that is pending until `open` is called, and counts its polls. */
export function gate(onPoll = () => {}) {
  let waker
  let opened
  const state = {
    polls: 0,
    wake: () => waker.wake(),
    open(value) {
      opened = { value }
      waker?.wake()
    },
    task: pollFn((given) => {
      waker = given
      state.polls++
      onPoll()
      return opened ? opened.value : PENDING
    }),
  }
  return state
}

/** A `WeakRef` holds its target until the job that made or read it has ended. */
export async function collect() {
  await setImmediate()
  globalThis.gc()
}

/** Runs Node in a process of its own, and gives what it printed. */
export async function node(...args) {
  const options = { cwd: new URL('../..', import.meta.url), timeout: 50_000 }
  return (await promisify(execFile)(process.execPath, args, options)).stdout
}

/** Runs CommonJS source with wakepool's exports as globals. */
export const script = (text) =>
  node('--expose-gc', '-e', `Object.assign(globalThis, require('wakepool'));${text}`)
