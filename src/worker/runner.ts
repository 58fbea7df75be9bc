// Takes calls from the pool, runs them, and sends back how they ended.

import { now } from '../clock.js'
import { decodeArgs, unboxed, withRoom } from '../codec/args.js'
import { type Encoded, encodeThrown } from '../codec/index.js'
import { readCause } from '../message/failures.js'
import { Frame } from '../message/frame.js'
import { hooks, on, scheduleEagerPoll, schedulePoll, yieldToEventLoop } from '../message/inbox.js'
import { hasExtras } from '../message/stage.js'
import { onTrim } from '../message/trim.js'
import { native } from '../native.js'
import { rootScope } from '../scope.js'
import { dieOf } from './exit.js'
import { drive, invoke, invokeAround, isLater } from './invoke.js'
import { link } from './link.js'
import { encodeResult, sendToCaller } from './results.js'
import { findRunning, Running, suspended, thread, within } from './running.js'
import { dropOwnFrames } from './stacks.js'
import type { Target, Targets } from './targets.js'

const nextCall = native.rawNext()
const finishCall = native.rawFinish()
const finishItem = native.rawFinishItem()
const finishRange = native.rawFinishRange()
const { Args, Cancel, Resume, Forget } = native.FrameKind
const { Stream, Map: MapItem, Split, Setup } = native.CallKind
const { Context, TargetText, SharesArgs, Nested, Replay, Threw, CleanUpThrew } = native.Flag
const { then } = Promise.prototype
const resolved = Promise.resolve(undefined)

// Each step of the loop gives the size of the frame that it had written for the next, or one of these.
// A negative size asks for a larger buffer, so no whole number is left for `NEXT_ITEM`.
const NOTHING = 0
const NEXT_ITEM = 0.5
const MEASURE_HEAP_EVERY_MS = 10

/** The fields of a call's frame. */
const [ID, GROUP, KIND, TARGET, FLAGS, FIRST, END] = [0, 1, 2, 3, 4, 5, 6]

const frame = new Frame()
/** Those of a batch's next range. */
const bounds = new Float64Array(new ArrayBuffer(16))
const boundsBuffer = bounds.buffer
/** By map or split. */
const sharedArgs = new Map<number, { args: unknown[] } | { error: unknown }>()
let targets: Targets
let around: Target | undefined
let measureHeapAt = Infinity

/** From now on the thread takes calls. */
export function startRunner(
  loaded: Targets,
  aroundEach: Target | undefined,
  measuresHeap: boolean,
): void {
  targets = loaded
  around = aroundEach
  if (measuresHeap) measureHeapAt = 0
  // Each frame under a target adds half a microsecond to every error that it makes. So `serve` is
  // bound, not wrapped, it runs as a microtask, and it calls a plain target itself.
  const serveFree = serve.bind(undefined, 0, undefined)
  native.workerLoaded(link.worker)
  // A rejection that the module left unhandled ends the thread before it takes a call.
  yieldToEventLoop(() => {
    hooks.takeCalls = () => void resolved.then(serveFree)
    hooks.takeCallsBlocked = serveBlocked
    hooks.takeCalls()
  })
}

/** A blocked thread starts only the nested calls that it waits for. */
function serveBlocked(): boolean {
  const { blockedIn } = thread
  if (blockedIn === 0) return false
  thread.depth++
  try {
    return serve(blockedIn, undefined)
  } finally {
    thread.depth--
    thread.blockedIn = blockedIn
  }
}

const next = (blockedIn: number): number =>
  nextCall(link.worker, blockedIn, +frame.mustFit, frame.buffer)

/** Runs calls until there is none, and returns whether there were any. */
function serve(blockedIn: number, given: number | undefined): boolean {
  let written = given ?? next(blockedIn)
  if (written === NOTHING) return false
  const below = thread.current
  while (written === NEXT_ITEM || reachCall(written, blockedIn)) {
    const call = new Running(frame.field(ID), frame.field(KIND), frame.field(FLAGS))
    call.below = below
    thread.current = call
    thread.blockedIn = 0
    let result, later
    try {
      const args = readCall(call, written !== NEXT_ITEM)
      const { value, holder, wasPromised } = call.target!
      // Every call starts in the module's context, whatever the last one did to its own.
      if (around !== undefined && call.kind !== Setup && (call.flags & Nested) === 0) {
        result = rootScope.runInAsyncScope(invokeAround, undefined, around, call, args)
      } else if (typeof value === 'function' && !wasPromised && call.kind !== Stream) {
        result = rootScope.runInAsyncScope(
          value as (...args: unknown[]) => unknown,
          holder,
          ...args,
        )
      } else {
        result = rootScope.runInAsyncScope(invoke, undefined, call, args)
      }
      later = promiseOf(call, result)
    } catch (error) {
      thread.current = below
      written = fail(call, error, blockedIn)
      continue
    }
    thread.current = below
    written = later === undefined ? succeed(call, result, blockedIn, true) : suspend(call, later)
  }
  return true
}

/** Reads frames until one holds a call. False if they run out first. */
function reachCall(written: number, blockedIn: number): boolean {
  for (; written !== NOTHING; written = next(blockedIn)) {
    if (!(frame.filled(written) && frame.advance())) continue
    if (frame.kind !== Args) return true
    try {
      sharedArgs.set(frame.field(0), { args: frame.value(decodeArgs) as unknown[] })
    } catch (error) {
      sharedArgs.set(frame.field(0), { error })
    }
  }
  return false
}

/** Gives a call its target and context, and returns its arguments. */
function readCall(call: Running, isFirst: boolean): unknown[] {
  const { kind, flags } = call
  const own = (
    kind === MapItem ? frame.packedValue(isFirst, decodeArgs) : frame.value(decodeArgs)
  ) as unknown[] | undefined
  const shared = flags & SharesArgs ? sharedArgs.get(frame.field(GROUP))! : undefined
  if (shared !== undefined && !('args' in shared)) throw shared.error
  const args = kind === Split ? rangeArgs(shared!.args, isFirst) : own
  if (args === undefined)
    throw new RangeError("There is no memory for this thread's copy of the arguments")
  const text = flags & TargetText ? (args.pop() as string) : undefined
  if (flags & Context) call.context = { value: args.pop() }
  call.target = text === undefined ? targets.get(frame.field(TARGET)) : targets.parse(text)
  if (kind !== MapItem || shared === undefined) return args
  const all = withRoom(1, shared.args)
  all[0] = args[0]
  return all
}

function rangeArgs(shared: unknown[], isFirst: boolean): unknown[] {
  const args = withRoom(2, shared)
  args[0] = isFirst ? frame.field(FIRST) : unboxed(bounds[0]!)
  args[1] = isFirst ? frame.field(END) : unboxed(bounds[1]!)
  return args
}

/** `undefined` if the value is the call's result as it is. */
function promiseOf(call: Running, value: unknown): Promise<unknown> | undefined {
  if (typeof value !== 'object' || value === null || !isLater(value)) return undefined
  return rootScope.runInAsyncScope(drive, undefined, call, value)
}

function suspend(call: Running, later: Promise<unknown>): number {
  try {
    then.call(
      later,
      (value) => goOn(resume(call, value)),
      (error) => goOn(fail(call, error, 0)),
    )
  } catch (error) {
    // A subclass's constructor has thrown.
    return fail(call, error, 0)
  }
  call.below = undefined
  suspended.set(call.id, call)
  // Only the pool knows whether there is room for another call. Asking waits for the microtasks,
  // since this one may be a step away from its end, or from heavy work.
  scheduleEagerPoll()
  return NOTHING
}

/** Goes on with a call whose promise has resolved, perhaps to a task. */
function resume(call: Running, value: unknown): number {
  let later
  try {
    if (typeof value === 'object') later = within(call, () => promiseOf(call, value))
  } catch (error) {
    return fail(call, error, 0)
  }
  return later === undefined ? succeed(call, value, 0, false) : suspend(call, later)
}

function goOn(written: number): void {
  schedulePoll()
  serve(0, written)
}

/** `isPrompt` says that the call has not suspended, so that `frame` may still hold its batch. */
function succeed(call: Running, value: unknown, blockedIn: number, isPrompt: boolean): number {
  call.ended = true
  try {
    const encoded = encodeResult(call.kind === Setup ? undefined : value)
    if (isPrompt && !call.hasDependents && batchGoesOn(call.kind, encoded)) return NEXT_ITEM
    return finish(call, encoded, 0, blockedIn)
  } catch (error) {
    return fail(call, error, blockedIn)
  }
}

/** Records a part's result, if its batch has a next part for this thread. */
function batchGoesOn(kind: number, encoded: Encoded): boolean {
  if ((kind !== MapItem && kind !== Split) || hasExtras(encoded)) return false
  const { length, buffer } = encoded
  if (kind === MapItem) return finishItem(link.worker, length, buffer) === 1
  return finishRange(link.worker, length, buffer, boundsBuffer) === 1
}

function fail(call: Running, error: unknown, blockedIn: number): number {
  call.ended = true
  dropOwnFrames(error)
  if (call.flags & Replay) dieOf(error)
  const outcome = call.cleanUpThrew ? CleanUpThrew : Threw
  try {
    return finish(call, encodeThrown(call.target?.explain(error) ?? error), outcome, blockedIn)
  } catch (unsendable) {
    return finish(call, encodeThrown(unsendable), outcome, blockedIn)
  }
}

function finish(call: Running, encoded: Encoded, outcome: number, blockedIn: number): number {
  if (suspended.size > 0) suspended.delete(call.id)
  if (measureHeapAt < Infinity && now() >= measureHeapAt) measureHeap()
  const { worker } = link
  if (!hasExtras(encoded))
    return finishCall(
      worker,
      call.id,
      blockedIn,
      outcome,
      encoded.length,
      encoded.buffer,
      frame.buffer,
    )
  return sendToCaller(call, encoded, ({ length, buffer }, flags) =>
    finishCall(worker, call.id, blockedIn, outcome | flags, length, buffer, frame.buffer),
  )
}

function measureHeap(): void {
  const { used_heap_size: heap, external_memory: external } = process
    .getBuiltinModule('node:v8')
    .getHeapStatistics()
  native.workerHeapSize(link.worker, heap + external)
  measureHeapAt = now() + MEASURE_HEAP_EVERY_MS
}

on(Cancel, (event) => findRunning(event.field(0))?.cancel(readCause(event, 1, undefined)))
on(Resume, (event) => findRunning(event.field(0))?.resume?.())
on(Forget, (event) => void sharedArgs.delete(event.field(0)))
onTrim(() => thread.current === undefined && frame.trim())
