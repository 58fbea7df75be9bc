// Resumes and drops the fibers that Rust names. Neither recurses, so a deep tree costs no stack.

import { WakepoolError } from '../errors.js'
import { native } from '../native.js'
import { Action, buffer, Change, Slot } from './binding.js'
import { CANCELLED, GENERATOR, generatorPrototype, SUSPENDED, UNWINDING } from './fiber.js'
import type { Failure, Fiber } from './fiber.js'
import { yieldedData } from './misuse.js'
import { supersede } from './stack.js'
import { SUSPENSION } from './task.js'

const runNext = native.rawRunNext()
const childToDrop = native.rawChildToDrop()

/** More `finally` blocks than fit on the stack. A task that survives this many is in a loop. */
const MAX_RETURNS = 20_000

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
  return current !== undefined && current.run.blocks
}

/**
 * Does what Rust says until that is `Wait`, `Yield` or `Pause`, and returns which. On a run's `first`
 * poll, the root is resumed unasked.
 *
 * `top` is the root, or else a fiber whose `finally` block has reached a combinator during a drop.
 * That fiber's code is on the stack already, so in place of resuming it, this returns `Resume`.
 */
export function poll(top: Fiber, first = false): number {
  const { run } = top
  const outer = current
  const unwinding = (top.flags & UNWINDING) !== 0
  try {
    if (first) resume(top)
    if (!run.over) run.syncClock()
    for (let { id } = top; !run.over;) {
      buffer[Slot.Run] = run.handle
      buffer[Slot.Task] = id
      const action = runNext()
      id = buffer[Slot.Task]!
      const fiber = run.fibers[id]!
      if (action === Action.Resume || action === Action.DropChildren) {
        // Here, because at the end of the fiber's `yield*` chain the stack may be nearly full.
        if (action === Action.DropChildren) fiber.awaited!.dropChildren!(fiber)
        if (unwinding && fiber === top) return Action.Resume
        resume(fiber)
      } else if (action === Action.Drop) dropTree(fiber, true, undefined)
      else if (action !== Action.Choose) return action
      else run.post(Change.Choose, fiber, run.simulation!.choose(buffer[Slot.Choices]!))
    }
    return Action.Wait
  } finally {
    current = outer
  }
}

/** Every task's code runs under this frame, which is how stack.ts finds the end of a chain. */
function stepIterator(fiber: Fiber, returns: boolean): IteratorResult<unknown> {
  current = fiber
  fiber.flags &= ~SUSPENDED
  const iterator = fiber.iterator!
  if (returns) return iterator.return!()
  // Each closure's generators have a prototype of their own, where a lookup doubles their cost.
  return (fiber.flags & GENERATOR) !== 0 ? generatorPrototype.next.call(iterator) : iterator.next()
}

/** Runs a fiber's own code until it suspends or ends. */
function resume(fiber: Fiber): void {
  const { run } = fiber
  let step
  try {
    step = stepIterator(fiber, false)
  } catch (error) {
    release(fiber)
    return run.end(fiber, 'threw', error)
  }
  if (step.done) {
    const failure = release(fiber)
    if (failure !== undefined) run.end(fiber, 'threw', failure.error)
    else if ((fiber.flags & CANCELLED) !== 0) run.end(fiber, 'dropped', undefined)
    else run.end(fiber, 'returned', step.value)
  } else if (step.value !== SUSPENSION || (fiber.flags & SUSPENDED) === 0) {
    const error = yieldedData(step.value, run.blocks)
    run.post(Change.Unwind, fiber)
    const failure = unwind(fiber, undefined)
    run.end(fiber, 'threw', failure === undefined ? error : supersede(error, failure.error))
  }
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
 * Runs a fiber's `finally` blocks, by calling its generator's `return`. A block that suspends is cut
 * off by another `return`. Resuming it with `next` would not do: once the block ended, the
 * generator that called it would carry on as if it had never been cancelled.
 */
function unwind(fiber: Fiber, blame: unknown): Failure {
  fiber.flags |= UNWINDING
  const outer = enter(fiber)
  let failure = release(fiber)
  for (let returns = 0; returns < MAX_RETURNS; returns++) {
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

/** Drops all that is below a fiber, innermost first. */
export function dropDescendants(top: Fiber): Failure {
  const { run } = top
  const path = [top]
  let failure: Failure
  top.awaited?.close?.()
  while (!run.over) {
    const fiber = path.at(-1)!
    const mayHaveChildren = fiber === top || fiber.awaited?.close !== undefined
    const id = mayHaveChildren ? childToDrop(run.handle, fiber.id) : -1
    if (id >= 0) {
      run.fibers[id]!.awaited?.close?.()
      path.push(run.fibers[id]!)
    } else if (fiber === top) break
    else {
      const own = unwind(fiber, undefined)
      failure ??= own
      run.end(path.pop()!, 'dropped', undefined)
    }
  }
  return failure
}

function dropTree(top: Fiber, reports: boolean, blame: unknown): Failure {
  const below = dropDescendants(top)
  const own = unwind(top, blame)
  const failure = below ?? own
  if (reports && failure !== undefined) top.run.end(top, 'threw', failure.error)
  else top.run.end(top, 'dropped', undefined)
  return failure
}

/**
 * Drops any fiber, from anywhere: now, or when its code has returned. Gives what the clean-up
 * threw, and if `reports`, the fiber ends with that as its error. `blame` gets the fiber's chain.
 */
export function cancel(fiber: Fiber, reports: boolean, blame?: unknown): Failure {
  const { run } = fiber
  if (run.over || fiber.iterator === undefined) return undefined
  fiber.flags |= CANCELLED
  if (!native.taskBeginDrop(run.handle, fiber.id)) return undefined
  const failure = dropTree(fiber, reports, blame)
  for (let id; !run.over && (id = native.runEndDrop(run.handle)) !== null;) {
    dropTree(run.fibers[id]!, true, undefined)
  }
  return failure
}
