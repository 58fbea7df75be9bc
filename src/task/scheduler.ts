// The JavaScript end of an executor's Rust scheduler, which holds its ready queue, timers and poll
// count. Changes wait in a mailbox, so that a poll costs one call however many tasks it wakes.

import type { AsyncResource } from 'node:async_hooks'
import { native } from '../native.js'
import { simulation } from './simulation.js'

// The numbers here are those of crates/node/src/task.rs.
const WAKE = 0
const ADD = 1
const REMOVE = 2
const CANCEL_TIMER = 3
/** From `step`: nothing is ready. */
export const WAIT = -1
/** From `step`: the rest of the thread needs a turn first. */
export const PAUSE = -2
/** From `step`: poll the root. */
export const POLL = 0

const CAPACITY = 4095
/** Slot 0 counts the changes after it, which are all for the scheduler `addressee`. */
const mailbox = new Int32Array(new SharedArrayBuffer(4 * (1 + CAPACITY)))
let addressee = -1
const host = native.taskHostCreate(mailbox)

/** Frees the Rust side of a run that nothing can wake any more. */
const abandoned = new FinalizationRegistry(closeHandle)

function closeHandle(handle: number): number {
  if (addressee === handle) {
    addressee = -1
    mailbox[0] = 0
  }
  return native.schedulerClose(handle)
}

/** Call when the event loop has had a turn. */
export function renewStint(): void {
  native.taskHostRenew(host)
}

/** A task as its scheduler sees it. */
export interface Scheduled {
  /** -1 until it first needs a wake or a timer. Many tasks never do. */
  id: number
  readonly order: number
  readonly parent: Scheduled | undefined
  /** Has the coming poll reach it. Siblings are told in the order in which to poll them. */
  ready(timerFired: boolean): void
}

export class Scheduler {
  readonly blocks: boolean
  readonly spins: boolean
  readonly simulation = simulation
  /** The async context of the executor's caller, once something needs it. */
  context: AsyncResource | undefined = undefined
  /** Called at the next wake, once. */
  onWake: (() => void) | undefined = undefined
  private handle: number
  private watched = false
  /** By id. The root has 0. */
  private readonly tasks: (Scheduled | undefined)[] = []
  private readonly freeIds: number[] = []

  constructor(blocks: boolean, spins: boolean) {
    this.blocks = blocks
    this.spins = spins
    // Spinning would never move a virtual clock.
    this.handle = native.schedulerCreate(host, blocks, spins && simulation === undefined)
  }

  setRoot(root: Scheduled): void {
    root.id = this.tasks.push(root) - 1
  }

  wake(task: Scheduled): void {
    this.post((this.idOf(task) << 2) | WAKE)
    const { onWake } = this
    if (onWake === undefined) return
    this.onWake = undefined
    onWake()
  }

  setTimer(task: Scheduled, ms: number): void {
    const id = this.idOf(task)
    native.schedulerSetTimer(this.addressOnTime(), id, ms)
  }

  cancelTimer(task: Scheduled): void {
    this.post((task.id << 2) | CANCEL_TIMER)
  }

  /** Polls a `FakeSource`. Returns its new `remaining`, or -1 if it has ended. */
  pollSource(task: Scheduled, remaining: number): number {
    const id = this.idOf(task)
    return native.sourcePoll(this.address(), id, remaining)
  }

  remove(task: Scheduled): void {
    const { id } = task
    if (id <= 0) return
    this.post((id << 2) | REMOVE)
    this.tasks[id] = undefined
    this.freeIds.push(id)
  }

  /** Asks what to do next. Before it answers `POLL`, it tells each task that is ready. */
  step(): number {
    const count = native.schedulerStep(this.addressOnTime())
    if (count < 0) return count
    for (let told = 0, slot = 1; told < count; told++, slot++) {
      if (slot > CAPACITY) {
        native.schedulerReady(this.handle, told)
        slot = 1
      }
      const entry = mailbox[slot]!
      this.tasks[entry >> 1]!.ready((entry & 1) === 1)
    }
    return POLL
  }

  /** The milliseconds until the next timer, or `Infinity`. */
  nextTimer(): number {
    return native.schedulerNextTimer(this.addressOnTime())
  }

  /** Call before a wait that may never end. */
  closeIfAbandoned(): void {
    if (!this.watched) abandoned.register(this, this.handle, this)
    this.watched = true
  }

  /** Frees the Rust side, and returns the count of polls. Every task must have ended. */
  close(): number {
    if (this.watched) abandoned.unregister(this)
    const polls = closeHandle(this.handle)
    this.handle = -2
    return polls
  }

  private idOf(task: Scheduled): number {
    return task.id >= 0 ? task.id : this.add(task)
  }

  /** Gives an id to the task, and to each ancestor that has none. */
  private add(first: Scheduled): number {
    this.assignId(first)
    for (let task = first, more = true; more; task = task.parent!) {
      const parent = task.parent!
      more = parent.id < 0
      if (more) this.assignId(parent)
      const used = this.reserve(3)
      mailbox[used + 1] = (task.id << 2) | ADD
      mailbox[used + 2] = parent.id
      mailbox[used + 3] = task.order
    }
    return first.id
  }

  private assignId(task: Scheduled): void {
    task.id = this.freeIds.pop() ?? this.tasks.length
    this.tasks[task.id] = task
  }

  private post(change: number): void {
    mailbox[this.reserve(1) + 1] = change
  }

  /** Takes `slots` more slots of the mailbox, and returns how many were in use before. */
  private reserve(slots: number): number {
    const handle = this.address()
    if (mailbox[0]! + slots > CAPACITY) native.schedulerFlush(handle)
    const used = mailbox[0]!
    mailbox[0] = used + slots
    return used
  }

  /** Makes the mailbox this scheduler's, and returns its handle. */
  private address(): number {
    if (addressee !== this.handle) {
      if (mailbox[0] !== 0) native.schedulerFlush(addressee)
      if (this.handle < 0) throw new Error('This task belongs to an executor that has ended')
      addressee = this.handle
    }
    return this.handle
  }

  private addressOnTime(): number {
    if (this.simulation !== undefined) this.setClock(this.simulation.now())
    return this.address()
  }

  private setClock(ms: number): void {
    native.schedulerSetClock(this.address(), ms)
  }
}
