// The tree of running tasks. A fiber is the task given to an executor or to a combinator, with all
// that it reaches through `yield*`. While it waits for a combinator, it has a family of children.

import type { Scheduled, Scheduler } from './scheduler.js'

// A fiber's flags.
/** In its family's ready list. Its parent is then queued too, or running. */
const QUEUED = 1
/** It, or a descendant, is being polled. */
export const RUNNING = 2
/** A descendant is being dropped. */
export const HELD = 4
/** It was dropped while running or held. The drop happens when it is neither. */
export const DOOMED = 8
export const DROPPING = 16
export const ENDED = 32
/** A leaf has said that it is pending, and the fiber has not been resumed since. */
export const SUSPENDED = 64
/** The scheduler chose it for a poll. Only `timeout` reads and clears this. */
export const CHOSEN = 128
export const TIMER_FIRED = 256

// How a fiber ended.
export const RETURNED = 0
export const THREW = 1
export const DROPPED = 2
export type Ending = typeof RETURNED | typeof THREW | typeof DROPPED

/** The first error that clean-up threw. Boxed, since anything can be thrown. */
export type Failure = { error: unknown } | undefined

/** Hears how a fiber ended. `result` is its value or its error. */
export interface Observer {
  ended(fiber: Fiber, how: Ending, result: unknown): void
}

/** The leaf or combinator that a fiber is suspended at. */
export interface Awaited {
  /** Lets go of all that it holds. It will not be polled again. */
  drop(fiber: Fiber): void
}

export class Fiber implements Scheduled {
  readonly scheduler: Scheduler
  /** The family that it is a child in. The root has none. */
  readonly siblings: Family | undefined
  readonly order: number
  readonly observer: Observer
  iterator: Iterator<unknown> | undefined
  id = -1
  flags = 0
  awaited: Awaited | undefined = undefined
  children: Family | undefined = undefined
  previous: Fiber | undefined = undefined
  next: Fiber | undefined = undefined
  nextReady: Fiber | undefined = undefined

  constructor(
    scheduler: Scheduler,
    siblings: Family | undefined,
    order: number,
    iterator: Iterator<unknown>,
    observer: Observer,
  ) {
    this.scheduler = scheduler
    this.siblings = siblings
    this.order = order
    this.observer = observer
    this.iterator = iterator
  }

  get parent(): Fiber | undefined {
    return this.siblings?.parent
  }

  /** Has the executor's next poll reach this fiber. */
  wake(): void {
    if ((this.flags & (DROPPING | ENDED)) === 0) this.scheduler.wake(this)
  }

  /** Has the poll under way reach this fiber, or else the next. For news from its own tree. */
  resume(): void {
    const top = nearestActive(this)
    if (top === undefined) this.wake()
    else enqueueUpTo(top, this)
  }

  ready(timerFired: boolean): void {
    this.flags |= timerFired ? CHOSEN | TIMER_FIRED : CHOSEN
    if ((this.flags & QUEUED) === 0) this.siblings?.enqueue(this)
  }
}

/** The fiber itself, or the closest ancestor, that a poll or a drop under way will come back to. */
function nearestActive(from: Fiber): Fiber | undefined {
  let fiber: Fiber | undefined = from
  while (fiber !== undefined && (fiber.flags & (QUEUED | RUNNING | DROPPING | ENDED)) === 0) {
    fiber = fiber.parent
  }
  return fiber
}

function enqueueUpTo(top: Fiber, from: Fiber): void {
  for (let fiber = from; fiber !== top; fiber = fiber.parent!) fiber.siblings!.enqueue(fiber)
}

/** Deep enough for any real tree, and far short of the heap for one that recurses without end. */
const MAX_DEPTH = 100_000

/** A combinator's children that have not ended, and those of them that this poll has yet to reach. */
export class Family {
  readonly parent: Fiber
  /** Asked each time that no child is left to poll. It may spawn more, or close the family. */
  readonly rule: { review(family: Family): void }
  readonly depth: number
  /** Once closed, no child is polled or added, and the parent goes on. */
  closed = false
  /** From dropping the children that were left. */
  failure: Failure = undefined
  /** The child that is dropped after the others, as they may use what it holds. */
  host: Fiber | undefined = undefined
  first: Fiber | undefined = undefined
  private last: Fiber | undefined = undefined
  private firstReady: Fiber | undefined = undefined
  private lastReady: Fiber | undefined = undefined
  private spawned = 0

  constructor(parent: Fiber, rule: Family['rule']) {
    this.parent = parent
    this.rule = rule
    this.depth = (parent.siblings?.depth ?? 0) + 1
    if (this.depth > MAX_DEPTH) {
      throw new RangeError(`Combinators nest more than ${MAX_DEPTH} deep. Is a recursion endless?`)
    }
  }

  /** Adds a child, ready for its first poll. */
  spawn(iterator: Iterator<unknown>, observer: Observer): Fiber {
    const child = new Fiber(this.parent.scheduler, this, this.spawned++, iterator, observer)
    child.previous = this.last
    if (this.last === undefined) this.first = child
    else this.last.next = child
    this.last = child
    this.enqueue(child)
    return child
  }

  remove(child: Fiber): void {
    const { previous, next } = child
    if (previous === undefined) this.first = next
    else previous.next = next
    if (next === undefined) this.last = previous
    else next.previous = previous
    child.previous = child.next = undefined
  }

  enqueue(child: Fiber): void {
    child.flags |= QUEUED
    if (this.lastReady === undefined) this.firstReady = child
    else this.lastReady.nextReady = child
    this.lastReady = child
  }

  /** The next child to poll. Without one, the parent goes on if `closed`, and is pending if not. */
  nextToPoll(): Fiber | undefined {
    while (!this.closed) {
      if (this.firstReady === undefined) this.rule.review(this)
      if (this.firstReady === undefined || this.closed) break
      const simulated = this.parent.scheduler.simulation !== undefined
      const child = this.dequeue(simulated ? this.chooseReady() : undefined)
      if ((child.flags & ENDED) === 0) return child
    }
    return undefined
  }

  /** Closes the family, and gives the next child to drop. */
  nextToDrop(): Fiber | undefined {
    this.closed = true
    const { first } = this
    return first === this.host ? (first?.next ?? first) : first
  }

  /** Takes the ready child after `before`, or else the first. */
  private dequeue(before: Fiber | undefined): Fiber {
    const child = (before === undefined ? this.firstReady : before.nextReady)!
    if (before === undefined) this.firstReady = child.nextReady
    else before.nextReady = child.nextReady
    if (this.lastReady === child) this.lastReady = before
    child.nextReady = undefined
    child.flags &= ~QUEUED
    return child
  }

  /** Lets the simulation pick a ready child, and returns the one before it. */
  private chooseReady(): Fiber | undefined {
    const choices: (Fiber | undefined)[] = []
    let before: Fiber | undefined
    for (let child = this.firstReady; child !== undefined; child = child.nextReady) {
      if ((child.flags & ENDED) === 0) choices.push(before)
      before = child
    }
    return choices[
      choices.length > 1 ? this.parent.scheduler.simulation!.choose(choices.length) : 0
    ]
  }
}
