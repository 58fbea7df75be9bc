// Where this thread waits for other threads: on its event loop, or blocked.

import { clearTimeout, MAX_DELAY, nextTick, now, setImmediate, setTimeout } from './clock.js'
import { native } from './native.js'

const resolved = Promise.resolve()

/** Something on this thread that other threads send messages to. */
export interface Driver {
  /** Whether a message may come within microseconds, and so is worth spinning for. */
  readonly expecting: boolean
  /** Whether, if `expecting`, it wants a turn once no microtask is left, rung or not. */
  readonly urgent: boolean
  /** Whether the process must stay alive for it, as of the last `tick`. */
  readonly holding: boolean
  /**
   * Handles a bounded share of what has arrived. True if there was anything. Unless `blocked`, it
   * may put that off to a microtask, which then calls `attend` if there was.
   */
  turn(blocked: boolean): boolean
  /** Handles what is due, and returns the milliseconds until more is. */
  tick(blocked: boolean): number
}

/** Replaced, never changed in place: a turn may add or remove a driver. */
let drivers: readonly Driver[] = []
let bell = -1
let stepQueued = false
let visitQueued = false
/** Whether the drivers may have a deadline, or a hold on the process, that no `tick` has seen. */
let tickOwed = false
let alarm: NodeJS.Timeout | undefined
let alarmAt = Infinity
let promisedWakes = 0

/** The handle of the bell that other threads ring. */
export function ownBell(): number {
  if (bell < 0) bell = native.bellCreate(queueVisit)
  return bell
}

export function addDriver(driver: Driver): void {
  drivers = [...drivers, driver]
}

export function removeDriver(driver: Driver): void {
  drivers = drivers.filter((other) => other !== driver)
  queueVisit()
}

/** Call after anything that may bring a message, or change a deadline. */
export function attend(): void {
  tickOwed = true
  queueStep()
}

/** Whether this thread has had its stint, and owes its event loop a turn. */
export function isStintOver(): boolean {
  return !native.bellHasTime(ownBell())
}

/** Calls back from the event loop, in a new stint. */
export function breathe(callback: () => void): void {
  setImmediate(() => {
    renewStint()
    callback()
  })
}

function renewStint(): void {
  native.bellBeginStint(ownBell(), false)
  // That took any ring.
  queueVisit()
}

function queueStep(): void {
  if (stepQueued) return
  // The flag comes second, here and below, since a nearly full stack makes any call throw.
  void resolved.then(stepWhenIdle)
  stepQueued = true
}

// A tick that is queued from a microtask runs when no microtask is left, so a spin delays none.
const stepWhenIdle = (): void => nextTick(step)
const leaveWhenIdle = (): void => nextTick(leave)

// A ring only queues a visit. Node runs up to 1,000 thread-safe calls in a row,
// so working inside one would starve the event loop.
function queueVisit(): void {
  if (visitQueued) return
  setImmediate(visit)
  visitQueued = true
}

/** The fast path, within a turn of the event loop. It looks only where a message is expected. */
function step(): void {
  stepQueued = false
  const urgent = anyUrgent()
  if (urgent || (isExpecting() && native.bellLinger(bell, false))) {
    // The ring may have been about anything.
    queueVisit()
    if ((turnExpecting(false) || urgent) && isExpecting()) queueStep()
  } else if (!visitQueued) {
    leave()
  }
}

/** Looks everywhere, from the event loop. A driver that leaves work undone has rung the bell. */
function visit(): void {
  visitQueued = false
  tickOwed = true
  native.bellBeginStint(ownBell(), false)
  try {
    if (turnAll(false) && isExpecting()) queueStep()
  } catch (error) {
    queueVisit()
    throw error
  }
  // A share that was put off must have time left, whatever the other drivers have taken.
  if (drivers.length > 1 && isStintOver()) renewStint()
  // Until its microtasks have run, this thread must count as awake.
  void resolved.then(leaveWhenIdle)
}

/** Leaves the thread to its event loop, with a way back: the bell and the alarm, or another look. */
function leave(): void {
  let left = false
  try {
    if (tickOwed) {
      tickOwed = false
      setAlarm(tickAll(false))
    }
    // A tick that calls for another must not keep the event loop waiting.
    left = !tickOwed && (stepQueued || visitQueued || native.bellLeave(ownBell()))
  } finally {
    if (!left) queueVisit()
  }
}

/** One timer serves all deadlines, and holds the process. Going off early does no harm. */
function setAlarm(due: number): void {
  const at = now() + due
  if (alarm === undefined || at < alarmAt || drivers.length === 0) {
    clearTimeout(alarm)
    alarm = undefined
    if (drivers.length === 0) return
    alarm = setTimeout(onAlarm, Math.min(Math.ceil(due), MAX_DELAY))
    alarmAt = at
  }
  if (drivers.some((driver) => driver.holding)) alarm.ref()
  else alarm.unref()
}

function onAlarm(): void {
  alarm = undefined
  queueVisit()
}

function isExpecting(): boolean {
  for (let i = 0; i < drivers.length; i++) if (drivers[i]!.expecting) return true
  return false
}

function anyUrgent(): boolean {
  for (let i = 0; i < drivers.length; i++)
    if (drivers[i]!.urgent && drivers[i]!.expecting) return true
  return false
}

function turnExpecting(blocked: boolean): boolean {
  const all = drivers
  let worked = false
  for (let i = 0; i < all.length; i++) if (all[i]!.expecting && all[i]!.turn(blocked)) worked = true
  return worked
}

function turnAll(blocked: boolean): boolean {
  let worked = false
  for (const driver of drivers) if (driver.turn(blocked)) worked = true
  return worked
}

function tickAll(blocked: boolean): number {
  let due = Infinity
  for (const driver of drivers) due = Math.min(due, driver.tick(blocked))
  return due
}

/**
 * Blocks until a driver has handled something, for `ms` at most, and often for less:
 * call it in a loop. With 0 it only serves what has arrived.
 */
export function block(ms: number): void {
  ownBell()
  // What is taken from the bell here must not be missed by the event loop later.
  if (drivers.length > 0) queueVisit()
  if (ms > 0 && isExpecting() && native.bellLinger(bell, true) && turnExpecting(true)) return
  native.bellBeginStint(bell, true)
  const due = Math.min(ms, tickAll(true))
  if (!turnAll(true) && due > 0 && native.bellPark(bell, due)) turnAll(true)
}

/** Counts, with 1 and then -1, each thing by which a driver's turn may wake a task. */
export function promiseWake(change: 1 | -1): void {
  promisedWakes += change
}

/** Whether `block` could still wake a task. */
export function canWake(): boolean {
  return promisedWakes > 0
}
