// Drains this thread's inbox: between microtasks, from the event loop, or while blocked.
// Rust says each time whether to poll again, to let the event loop turn, or to sleep.

import { nextTick, setImmediate } from '../clock.js'
import { native } from '../native.js'
import { rootScope } from '../scope.js'
import { Frame } from './frame.js'
import { stopListeningForSharedMemory } from './ports.js'
import { inbox } from './thread.js'
import { onTrim, trimNow } from './trim.js'

const readNatively = native.rawRead()
const waitNatively = native.rawWait()
const blockNatively = native.rawBlock()
const { Poll, Look, Yield } = native.Wait
const { Returned, Yielded } = native.FrameKind
/** A result of this many bytes takes about a time slice to decode. */
const LARGE_RESULT = 256 * 1024

const resolved = Promise.resolve()
const frame = new Frame()
const handlers: ((frame: Frame) => void)[] = []

/** What the rest of the package has this thread do beside handling events. */
export const hooks: {
  /** On a pool's thread: starts calls from a microtask. */
  takeCalls?: (() => void) | undefined
  /** The same for a blocked thread, at once. Returns whether it ran any. */
  takeCallsBlocked?: () => boolean
  /** A blocked thread has waited, and nothing came. */
  stalled?: () => void
  /** The thread is about to sleep in its event loop. */
  sleeping?: () => void
} = Object.create(null)

/** Counts of what keeps the event loop alive, and of what may bring an event within microseconds. */
export const counts = { holds: 0, expected: 0, wakers: 0 }

let users = 0
let waitQueued = false
let turnQueued = false
let eager = false
let afterTurn: (() => void)[] = []

export function on(kind: number, handler: (frame: Frame) => void): void {
  handlers[kind] = handler
}

/** Has the event loop hear of events until `release`. With no user, nothing holds this code. */
export function retain(): void {
  // The callback only schedules a poll. Node runs up to 1,000 thread-safe calls in a row, so
  // working inside one would starve the event loop.
  if (users++ === 0) rootScope.runInAsyncScope(native.inboxListen, undefined, inbox, pollNextTurn)
}

export function release(): void {
  if (--users > 0) return
  native.inboxListen(inbox, null)
  stopListeningForSharedMemory()
  trimNow()
}

/** Call after anything that may bring an event, or change `counts`. */
export function schedulePoll(): void {
  if (waitQueued) return
  // The flag comes second, here and below, since a nearly full stack makes any call throw.
  void resolved.then(waitAfterMicrotasks)
  waitQueued = true
}

/** As `schedulePoll`, but polls even if no event comes. */
export function scheduleEagerPoll(): void {
  eager = true
  schedulePoll()
}

/** A tick that is queued from a microtask runs when no microtask is left. */
export function afterMicrotasks(callback: () => void): void {
  void resolved.then(() => nextTick(callback))
}

const waitAfterMicrotasks = (): void => nextTick(wait)

function wait(): void {
  const wasEager = eager
  waitQueued = eager = false
  const next = waitNatively(inbox, +(counts.expected > 0), +wasEager)
  if (next === Poll || (next === Look && frame.hasUnread)) rootScope.runInAsyncScope(poll)
  else if (next === Look) rootScope.runInAsyncScope(look)
  else if (next === Yield) pollNextTurn()
  else sleep()
}

function sleep(): void {
  native.inboxSleep(inbox, counts.holds > 0)
  hooks.sleeping?.()
}

function pollNextTurn(): void {
  if (turnQueued) return
  setImmediate(beginSlice)
  turnQueued = true
}

function beginSlice(): void {
  turnQueued = false
  native.inboxBeginSlice(inbox)
  try {
    rootScope.runInAsyncScope(poll)
  } finally {
    if (afterTurn.length > 0) runAfterTurn()
  }
}

function runAfterTurn(): void {
  const callbacks = afterTurn
  afterTurn = []
  for (const callback of callbacks) callback()
}

function look(): void {
  hooks.takeCalls?.()
  schedulePoll()
}

function poll(): void {
  look()
  try {
    read(sliceIsOver)
  } finally {
    if (frame.hasUnread) eager = true
  }
}

/** Handles one buffer of events, and returns whether there were any. User code may enter it again. */
function read(shouldYield: () => boolean): boolean {
  const hadUnread = frame.hasUnread
  if (hadUnread && !handleFrames(shouldYield)) return true
  // The caller may have taken an unpark, so this looks at the inbox even after leftovers.
  while (!frame.filled(readNatively(inbox, +frame.mustFit, frame.buffer)));
  if (!frame.hasUnread) return hadUnread
  handleFrames(shouldYield)
  return true
}

/** Returns false if it stopped within a large result. */
function handleFrames(shouldYield: () => boolean): boolean {
  while (frame.slices !== undefined || frame.advance()) {
    const isLarge =
      frame.length > LARGE_RESULT && (frame.kind === Returned || frame.kind === Yielded)
    if (isLarge && !decodeSlice(shouldYield)) return false
    handlers[frame.kind]!(frame)
  }
  return true
}

function decodeSlice(shouldYield: () => boolean): boolean {
  // Other payloads' blobs may arrive between slices.
  if (frame.slices !== undefined) native.inboxSwapBlobs(inbox)
  const isDone = frame.decodeSlice(shouldYield)
  if (!isDone) native.inboxSwapBlobs(inbox)
  return isDone
}

const never = (): boolean => false

/** Handles some of the events that have come, in one go. Returns whether there were any. */
export function readNow(): boolean {
  return rootScope.runInAsyncScope(read, undefined, never)
}

/** Whether this thread has had its time slice, and owes its event loop a turn. */
export function sliceIsOver(): boolean {
  return native.inboxSliceIsOver(inbox)
}

/** Calls back from the event loop, in a new time slice. */
export function yieldToEventLoop(callback: () => void): void {
  afterTurn.push(callback)
  pollNextTurn()
}

/**
 * Blocks until an event has been handled, for `ms` at most, and often for less: call it in a loop.
 * With 0 it only serves what has come.
 */
export function block(ms: number): void {
  // An unpark that is taken here must not be missed by the event loop later.
  if (users > 0) pollNextTurn()
  const hasWork = hooks.takeCallsBlocked?.() === true || frame.hasUnread
  const unparked = blockNatively(inbox, hasWork ? 0 : ms) === 1
  if (!(readNow() || unparked || hasWork)) hooks.stalled?.()
}

/** Whether `block` could still wake a task. */
export function canWake(): boolean {
  return counts.wakers > 0
}

onTrim(() => {
  frame.trim()
  native.inboxTrim(inbox)
  native.blobFreeSpares()
})
