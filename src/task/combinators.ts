import { checkLimit, checkMs, checkOptions, wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import { BATCH, Combinator } from './combinator.js'
import { CHOSEN, type Family, type Fiber } from './fiber.js'
import { checkTask, claim } from './leaf.js'
import { sleep } from './leaves.js'
import { isTask, type Task, type TaskLike, type ValueOf } from './task.js'

function listTasks(tasks: Iterable<unknown>): unknown[] {
  // A generator may well be a generator of tasks. A leaf cannot.
  const isLeaf = isTask(tasks) && !(Symbol.toStringTag in tasks)
  if (typeof tasks !== 'object' || typeof tasks?.[Symbol.iterator] !== 'function' || isLeaf) {
    throw wrongType('tasks', 'an array or other iterable of tasks', tasks)
  }
  const list = [...tasks]
  for (let i = 0; i < list.length; i++) checkTask('Each of tasks', list[i])
  return list
}

class Race<T> extends Combinator<T> {
  declare private started: number

  constructor(tasks: unknown[]) {
    super()
    this.result = tasks
    this.started = 0
  }

  protected start(family: Family): void {
    this.spawnMore(family)
  }

  protected override spawnMore(family: Family): void {
    const tasks = this.result as unknown[]
    const { blocks } = family.parent.scheduler
    const end = Math.min(tasks.length, this.started + BATCH)
    try {
      for (; this.started < end; tasks[this.started++] = undefined) {
        family.spawn(claim('Each of tasks', tasks[this.started], blocks), this)
      }
    } catch (error) {
      this.fail(error)
    }
  }

  protected returned(_child: Fiber, value: unknown): void {
    this.decide(value)
  }
}

/** Starts as a race does. The emptied list of tasks then fills with their values. */
class All<T> extends Race<T> {
  protected override returned(child: Fiber, value: unknown): void {
    ;(this.result as unknown[])[child.order] = value
  }
}

/**
 * Runs tasks side by side, and gives their values in order. The first failure drops the rest.
 *
 * @example
 * const [user, posts] = yield* all([loadUser(id), loadPosts(id)])
 */
export function all<const Tasks extends readonly TaskLike<unknown>[]>(
  tasks: Tasks,
): Task<{ -readonly [Index in keyof Tasks]: ValueOf<Tasks[Index]> }>
/** Runs any iterable of tasks side by side, and gives their values in order. */
export function all<Each extends TaskLike<unknown>>(tasks: Iterable<Each>): Task<ValueOf<Each>[]>
export function all(tasks: Iterable<unknown>): Task<unknown> {
  return new All(listTasks(tasks))
}

/** Runs tasks side by side. The first to end, with a value or a failure, drops the rest. */
export function race<Each extends TaskLike<unknown>>(tasks: Iterable<Each>): Task<ValueOf<Each>> {
  const list = listTasks(tasks)
  if (list.length === 0) throw new RangeError('tasks must not be empty: such a race has no winner')
  return new Race(list)
}

/** When a `timeout` gives up. With both limits, the first that is reached counts. */
export type TimeoutOptions =
  | {
      /** Milliseconds from the first poll. */
      ms: number
      /** How many polls may be pending. For sources that wake themselves. */
      polls?: number
    }
  | {
      /** Milliseconds from the first poll. */
      ms?: number
      /** How many polls may be pending. For sources that wake themselves. */
      polls: number
    }

const TIMEOUT_CHECKS = { ms: checkMs, polls: checkLimit }

class Timeout<T> extends Combinator<T> {
  private task: unknown
  private readonly ms: number
  private readonly polls: number
  private pendingPolls = 0
  private limitReached: string | undefined = undefined

  constructor(task: unknown, ms: number, polls: number) {
    super()
    this.task = task
    this.ms = ms
    this.polls = polls
  }

  protected start(family: Family): void {
    const { parent } = family
    const { task } = this
    this.task = undefined
    parent.flags |= CHOSEN
    // As a child, the alarm takes its turn by deadline among the task's own timers.
    if (this.ms < Infinity) family.spawn(sleep(this.ms)[Symbol.iterator](), this)
    family.spawn(claim('task', task, parent.scheduler.blocks), this)
  }

  protected returned(child: Fiber, value: unknown): void {
    if (child.order === 0 && this.ms < Infinity) this.limitReached = `${this.ms} ms`
    this.decide(value)
  }

  override review(family: Family): void {
    const { parent } = family
    // One poll comes by more than once when a child of a group ends.
    if (this.polls === Infinity || (parent.flags & CHOSEN) === 0) return
    parent.flags &= ~CHOSEN
    if (++this.pendingPolls === this.polls) {
      this.limitReached = this.polls === 1 ? '1 poll' : `${this.polls} polls`
      this.decide(undefined)
    } else if (parent.scheduler.spins) parent.wake()
  }

  protected override conclude(value: unknown): T {
    if (this.limitReached === undefined) return value as T
    throw new WakepoolError(
      'ERR_WAKEPOOL_TIMEOUT',
      `The task was still pending after ${this.limitReached}, and was dropped. ` +
        'Raise the timeout if it needs longer.',
    )
  }
}

/**
 * Runs a task, but drops it and throws `ERR_WAKEPOOL_TIMEOUT` once `ms` milliseconds have passed,
 * or `polls` polls have all been pending.
 */
export function timeout<T>(task: TaskLike<T>, options: TimeoutOptions): Task<T> {
  checkTask('task', task)
  const { ms, polls } = checkOptions(options, TIMEOUT_CHECKS)
  if (ms === undefined && polls === undefined) {
    throw wrongType('options', 'an object with ms or polls', options)
  }
  return new Timeout(task, ms ?? Infinity, polls ?? Infinity)
}
