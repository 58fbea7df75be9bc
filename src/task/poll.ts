// Polls and drops trees of fibers. Both walk the tree in a loop, so its depth costs no stack.

import { WakepoolError } from '../errors.js'
import { DOOMED, DROPPED, DROPPING, ENDED, HELD, RETURNED, RUNNING } from './fiber.js'
import { SUSPENDED, THREW, type Ending, type Failure, type Family, type Fiber } from './fiber.js'
import { yieldedData } from './misuse.js'
import { supersede } from './stack.js'
import { SUSPENSION } from './task.js'

/** More `finally` blocks than fit on the stack. A task that survives this many is in a loop. */
const MAX_CUTS = 20_000

/** The fiber whose code is running. */
export let current: Fiber | undefined
/** An error that should show where `current` is suspended, while that fiber is being dropped. */
export let blamed: unknown

/** Makes `fiber` current, and returns the one that was. */
export function enter(fiber: Fiber | undefined): Fiber | undefined {
  const outer = current
  current = fiber
  return outer
}

/** Whether the innermost executor that is polling is `runTask` or `runLoop`. */
export function isBlocking(): boolean {
  return current !== undefined && current.scheduler.blocks
}

/** Polls `top` once, and within that poll its descendants that are ready. */
export function pollTree(top: Fiber): void {
  const outer = current
  try {
    for (let fiber = top; ;) {
      fiber.flags |= RUNNING
      const { children } = fiber
      const child = children?.nextToPoll()
      if (child !== undefined) {
        fiber = child
        continue
      }
      if (children === undefined || children.closed) {
        // Here, because at the end of the parent's `yield*` chain the stack may be nearly full.
        if (children !== undefined) dropChildren(children)
        fiber.children = undefined
        advance(fiber)
        if (fiber.children !== undefined) continue
      }
      fiber.flags &= ~RUNNING
      if ((fiber.flags & DOOMED) !== 0) abort(fiber)
      if (fiber === top) return
      fiber = fiber.parent!
    }
  } finally {
    current = outer
  }
}

/** Every task's code runs under this frame, which is how stack.ts finds the end of a chain. */
function stepIterator(fiber: Fiber, returns: boolean): IteratorResult<unknown> {
  current = fiber
  fiber.flags &= ~SUSPENDED
  return returns ? fiber.iterator!.return!() : fiber.iterator!.next()
}

/** Runs a fiber's own code until it suspends or ends. */
function advance(fiber: Fiber): void {
  let step
  try {
    step = stepIterator(fiber, false)
  } catch (error) {
    return finish(fiber, THREW, error)
  }
  if (step.done) return finish(fiber, RETURNED, step.value)
  if (step.value === SUSPENSION && (fiber.flags & SUSPENDED) !== 0) return
  const error = yieldedData(step.value, fiber.scheduler.blocks)
  const failure = unwind(fiber, undefined)
  end(fiber, THREW, failure === undefined ? error : supersede(error, failure.error))
}

function finish(fiber: Fiber, how: Ending, result: unknown): void {
  const failure = release(fiber)
  if (how === THREW) end(fiber, THREW, result)
  else if (failure !== undefined) end(fiber, THREW, failure.error)
  else if ((fiber.flags & DOOMED) !== 0) end(fiber, DROPPED, undefined)
  else end(fiber, RETURNED, result)
}

function end(fiber: Fiber, how: Ending, result: unknown): void {
  fiber.flags = ENDED
  fiber.iterator = fiber.children = undefined
  fiber.siblings?.remove(fiber)
  fiber.scheduler.remove(fiber)
  fiber.observer.ended(fiber, how, result)
}

/** Drops what a fiber is suspended at, if anything. */
export function release(fiber: Fiber): Failure {
  const { awaited } = fiber
  if (awaited === undefined) return undefined
  fiber.awaited = undefined
  try {
    awaited.drop(fiber)
    return undefined
  } catch (error) {
    return { error }
  }
}

/**
 * Runs a fiber's `finally` blocks. One that suspends is cut off by returning again: after `next`,
 * its caller would carry on as if it had never been cancelled.
 */
function unwind(fiber: Fiber, blame: unknown): Failure {
  fiber.flags |= DROPPING
  const outer = enter(fiber)
  let failure = release(fiber)
  for (let cuts = 0; cuts < MAX_CUTS; cuts++) {
    blamed = blame
    try {
      if (stepIterator(fiber, true).done) break
    } catch (error) {
      failure ??= { error }
      break
    }
    blame = failure === undefined ? suspendedInDrop() : undefined
    failure ??= { error: blame }
    release(fiber)
  }
  blamed = undefined
  current = outer
  return failure
}

function suspendedInDrop(): WakepoolError {
  return new WakepoolError(
    'ERR_WAKEPOOL_SUSPENDED_IN_DROP',
    'A task suspended while it was being dropped, and was cut off there. ' +
      'Dropping is synchronous: clean up without waiting, or hand the wait to another task.',
  )
}

/** Drops an idle fiber, innermost first. If `reports`, its observer gets a failure instead. */
function dropTree(top: Fiber, reports: boolean, blame: unknown): Failure {
  let failure: Failure
  for (let fiber = top; ;) {
    fiber.flags |= DROPPING
    const child = fiber.children?.nextToDrop()
    if (child !== undefined) {
      fiber = child
      continue
    }
    const own = unwind(fiber, fiber === top ? blame : undefined)
    failure ??= own
    if (fiber === top) break
    end(fiber, DROPPED, undefined)
    fiber = fiber.parent!
  }
  if (reports && failure !== undefined) end(top, THREW, failure.error)
  else end(top, DROPPED, undefined)
  return failure
}

/** Drops what is left of a family whose parent is running. */
export function dropChildren(family: Family): void {
  for (let child; (child = family.nextToDrop()) !== undefined;) {
    const own = dropTree(child, false, undefined)
    family.failure ??= own
  }
}

/** Drops any fiber, from anywhere, and returns what its clean-up threw. */
export function cancel(fiber: Fiber): Failure {
  return dropWhenIdle(fiber, false, undefined)
}

/** As `cancel`, but what the clean-up throws goes to the fiber's observer. */
export function abort(fiber: Fiber, blame?: unknown): void {
  dropWhenIdle(fiber, true, blame)
}

function dropWhenIdle(fiber: Fiber, reports: boolean, blame: unknown): Failure {
  if ((fiber.flags & (DROPPING | ENDED)) !== 0) return undefined
  if ((fiber.flags & (RUNNING | HELD)) !== 0) {
    fiber.flags |= DOOMED
    return undefined
  }
  // A `finally` block may drop an ancestor, which must then wait for that block to end.
  const held: Fiber[] = []
  for (let up = fiber.parent; up !== undefined; up = up.parent) {
    if ((up.flags & (RUNNING | HELD | DROPPING)) !== 0) break
    up.flags |= HELD
    held.push(up)
  }
  const failure = dropTree(fiber, reports, blame)
  for (const ancestor of held) {
    ancestor.flags &= ~HELD
    if ((ancestor.flags & DOOMED) !== 0) abort(ancestor)
  }
  return failure
}
