import { wrongType } from '../check.js'
import { SUSPENDED, type Fiber } from './fiber.js'
import { isAsync, metAsync, ranBefore } from './misuse.js'
import { blamed, current, release } from './poll.js'
import { addChain } from './stack.js'
import { isTask, LEAF, SUSPENSION, type Suspension, tagOf, type Task } from './task.js'

// Shared: with a new result object for each poll, a suspension costs 1.3 times as much.
const PENDING_STEP: IteratorYieldResult<Suspension> = { done: false, value: SUSPENSION }
const VOID_STEP: IteratorReturnResult<unknown> = { done: true, value: undefined }

/**
 * A task that is not a generator. It is its own iterator, and each `next` is a poll: so a leaf that
 * is ready suspends nothing, and an error that it makes has the `yield*` chain in its stack.
 */
export abstract class Leaf<T> implements Task<T> {
  /** @internal */
  declare private claimed: boolean

  static {
    Object.defineProperty(this.prototype, LEAF, { value: true })
  }

  constructor() {
    // Base classes `declare` their fields and assign them. V8 is slow to define a field on objects
    // of many classes: a channel would cost 1.2 times as much.
    this.claimed = false
  }

  [Symbol.iterator](): Iterator<Suspension, T, unknown> {
    if (this.claimed) throw ranBefore()
    this.claimed = true
    return this
  }

  /** @internal Gives the value or throws, once, or else arranges a wake and gives `SUSPENSION`. */
  abstract poll(fiber: Fiber): T | Suspension

  /** @internal Called only after a pending poll. */
  drop(_fiber: Fiber): void {}

  /** @internal */
  next(): IteratorResult<Suspension, T> {
    const fiber = current
    if (fiber === undefined || (fiber.flags & SUSPENDED) !== 0) {
      throw new TypeError(
        'A task can only be waited for with yield*, in a generator that runTask, runLoop or ' +
          'runAsync is running',
      )
    }
    if (fiber.awaited === this) fiber.awaited = undefined
    // The stack overflowed on the way down to another leaf, and the task caught that.
    else if (fiber.awaited !== undefined) release(fiber)
    const value = this.poll(fiber)
    if (value === undefined) return VOID_STEP as IteratorReturnResult<T>
    if (value !== SUSPENSION) return { done: true, value: value as T }
    fiber.awaited = this
    fiber.flags |= SUSPENDED
    return PENDING_STEP
  }

  /** @internal A drop passes through here, with the `yield*` chain on the stack. */
  return(): IteratorResult<Suspension, T> {
    const error = this.blame()
    if (error !== undefined) addChain(error, Leaf.prototype.return)
    return { done: true, value: undefined as T }
  }

  /** @internal The error, if any, that should show where this leaf was waited for. */
  protected blame(): unknown {
    return blamed
  }
}

/** Throws an error that was made elsewhere, from a leaf's `poll`, with the waiting chain added. */
export function rethrow(error: unknown): never {
  addChain(error, Leaf.prototype.next)
  throw error
}

/** Marks a generator with a private field. With a `WeakSet`, spawning costs twice as much. */
class Claimed extends (function (target: object) {
  // What a base constructor returns becomes `this`, and so gets the field.
  return target
} as unknown as new (target: object) => object) {
  // oxlint-disable-next-line no-unused-private-class-members
  #claimed: undefined

  static mark(generator: object): void {
    try {
      new Claimed(generator)
    } catch (error) {
      // A second mark throws. Asking first would cost more than marking does.
      throw #claimed in generator ? ranBefore() : error
    }
  }
}

function notATask(name: string, value: unknown): TypeError {
  return wrongType(name, 'a task, or a generator function without parameters', value)
}

/** Refuses what no executor could run. Async code passes: its error depends on the executor. */
export function checkTask(name: string, value: unknown): void {
  if (typeof value === 'function' ? value.length === 0 : isTask(value)) return
  if (!isAsync(value)) throw notATask(name, value)
}

/** Takes a task for its one run, and returns what to step. */
export function claim(name: string, given: unknown, blocks: boolean): Iterator<unknown> {
  const calls = typeof given === 'function' && given.length === 0 && !isAsync(given)
  // Nothing can have run a new generator. Checking and marking a closure's would double its cost.
  if (calls && tagOf(given) === 'GeneratorFunction') return given()
  const task: unknown = calls ? given() : given
  if (tagOf(task) === 'Generator') {
    Claimed.mark(task as object)
    return task as Generator
  }
  if (task instanceof Leaf) return task[Symbol.iterator]()
  if (isAsync(task)) throw metAsync(blocks)
  throw calls ? wrongType(`What ${name} returns`, 'a task', task) : notATask(name, task)
}
