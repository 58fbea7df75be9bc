import { checkLimit, checkMs, checkOptions, wrongType } from '../check.js'
import { WakepoolError } from '../errors.js'
import { Combinator } from './combinator.js'
import type { Fiber } from './fiber.js'
import { checkTask, claim } from './leaf.js'
import { sleep } from './leaves.js'
import { isTask, type Task, type TaskLike, type ValueOf } from './task.js'

function listTasks(tasks: Iterable<unknown>): unknown[] {
  // A generator passes, since it may yield the tasks. Any other task is a mistake.
  const isLeaf = isTask(tasks) && !(Symbol.toStringTag in tasks)
  if (typeof tasks !== 'object' || typeof tasks?.[Symbol.iterator] !== 'function' || isLeaf) {
    throw wrongType('tasks', 'an array or other iterable of tasks', tasks)
  }
  const list = [...tasks]
  for (let i = 0; i < list.length; i++) checkTask('Each of tasks', list[i])
  return list
}

class Race<T> extends Combinator<T, number> {
  constructor(tasks: unknown[]) {
    super()
    this.result = tasks
  }

  protected start(parent: Fiber): void {
    const { run } = parent
    const tasks = this.result as unknown[]
    for (let index = 0; index < tasks.length; tasks[index++] = undefined) {
      run.spawn(parent, claim('Each of tasks', tasks[index], run.blocks), this, index)
    }
  }

  protected returned(_index: number, value: unknown): void {
    this.decide(value)
  }
}

/** Starts as a race does. The emptied list of tasks then fills with their values. */
class All<T> extends Race<T> {
  protected override returned(index: number, value: unknown): void {
    ;(this.result as unknown[])[index] = value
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

class Timeout<T> extends Combinator<T, 'task' | 'timer'> {
  private task: unknown
  private readonly ms: number
  private readonly maxPolls: number
  /** Neither wins if the polls run out. */
  private winner: 'task' | 'timer' | undefined = undefined

  constructor(task: unknown, ms: number, polls: number) {
    super()
    this.task = task
    this.ms = ms
    this.maxPolls = polls
  }

  protected override get polls(): number {
    return this.maxPolls
  }

  protected start(parent: Fiber): void {
    const { run } = parent
    const { task } = this
    this.task = undefined
    // As a child, the timer is ordered by its deadline among the task's own timers.
    if (this.ms < Infinity) run.spawn(parent, sleep(this.ms)[Symbol.iterator](), this, 'timer')
    run.spawn(parent, claim('task', task, run.blocks), this, 'task')
  }

  protected returned(winner: 'task' | 'timer', value: unknown): void {
    this.winner = winner
    this.decide(value)
  }

  protected override conclude(value: unknown): T {
    if (this.winner === 'task') return value as T
    const polls = this.polls === 1 ? '1 poll' : `${this.polls} polls`
    const limit = this.winner === 'timer' ? `${this.ms} ms` : polls
    throw new WakepoolError(
      'ERR_WAKEPOOL_TIMEOUT',
      `The task was still pending after ${limit}, and was dropped. ` +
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
