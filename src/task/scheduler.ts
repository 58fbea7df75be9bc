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
/** A handle that the addon refuses, and that no mailbox names. */
const CLOSED = -2

// The mailbox's slots: the selected scheduler, how many changes wait for it, and those changes.
const ADDRESSEE = 0
const USED = 1
const CONTENTS = 2
const CAPACITY = 4096
const mailbox = new Int32Array(new SharedArrayBuffer(4 * (CONTENTS + CAPACITY)))
mailbox[ADDRESSEE] = -1
const host = native.taskHostCreate(mailbox)

/** Frees the Rust side of a run that nothing can wake any more. */
const abandoned = new FinalizationRegistry(native.schedulerClose)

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
    this.select()
    native.schedulerSetTimer(id, ms)
  }

  cancelTimer(task: Scheduled): void {
    this.post((task.id << 2) | CANCEL_TIMER)
  }

  /** Polls a `FakeSource`. Returns its new `remaining`, or -1 if it has ended. */
  pollSource(task: Scheduled, remaining: number): number {
    const id = this.idOf(task)
    this.select()
    return native.sourcePoll(id, remaining)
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
    this.select()
    const count = native.schedulerStep()
    if (count < 0) return count
    for (let told = 0; told < count; told++) {
      const slot = told % CAPACITY
      if (slot === 0 && told > 0) native.schedulerReady(told)
      const entry = mailbox[CONTENTS + slot]!
      this.tasks[entry >> 1]!.ready((entry & 1) === 1)
    }
    return POLL
  }

  /** The milliseconds until the next timer, or `Infinity`. */
  nextTimer(): number {
    this.select()
    return native.schedulerNextTimer()
  }

  /** Call before a wait that may never end. */
  closeIfAbandoned(): void {
    if (!this.watched) abandoned.register(this, this.handle, this)
    this.watched = true
  }

  /** Frees the Rust side, and returns the count of polls. Later wakes are ignored. */
  close(): number {
    if (this.watched) abandoned.unregister(this)
    const polls = native.schedulerClose(this.handle)
    this.handle = CLOSED
    return polls
  }

  private idOf(task: Scheduled): number {
    return task.id >= 0 ? task.id : this.add(task)
  }

  /** Gives an id to the task, and to each ancestor that has none. */
  private add(first: Scheduled): number {
    // On a full stack, these two calls throw before a task has an id that Rust was not told of.
    let parent = first.parent!
    this.reserve(0)
    this.assignId(first)
    for (let task = first; ; task = parent, parent = task.parent!) {
      const more = parent.id < 0
      if (more) this.assignId(parent)
      const slot = this.reserve(3)
      mailbox[slot] = (task.id << 2) | ADD
      mailbox[slot + 1] = parent.id
      mailbox[slot + 2] = task.order
      if (!more) return first.id
    }
  }

  private assignId(task: Scheduled): void {
    task.id = this.freeIds.pop() ?? this.tasks.length
    this.tasks[task.id] = task
  }

  private post(change: number): void {
    mailbox[this.reserve(1)] = change
  }

  /** Takes `slots` more slots of the mailbox, and returns the first. */
  private reserve(slots: number): number {
    if (mailbox[ADDRESSEE] !== this.handle || mailbox[USED]! + slots > CAPACITY) {
      // An abandoned run's tasks may still be woken or dropped. A write past the end does nothing.
      if (this.handle === CLOSED) return mailbox.length
      native.schedulerSelect(this.handle)
    }
    const used = mailbox[USED]!
    mailbox[USED] = used + slots
    return CONTENTS + used
  }

  /** Has the calls that follow go to this scheduler. */
  private select(): void {
    const now = this.simulation?.now()
    if (mailbox[ADDRESSEE] !== this.handle) native.schedulerSelect(this.handle)
    if (now !== undefined) native.schedulerSetClock(now)
  }
}
