// The generated constants of the Rust scheduler, and the buffer that is shared with it.

import type { TaskAction, TaskChange, TaskSlot } from '../../native/binding.js'
import { native } from '../native.js'

/** A `const enum` cannot be inlined from a declaration file, so each is read as a plain object. */
const constants = native as unknown as {
  TaskAction: Record<keyof typeof TaskAction, number>
  TaskChange: Record<keyof typeof TaskChange, number>
  TaskSlot: Record<keyof typeof TaskSlot, number>
}

export const { TaskAction: Action, TaskChange: Change, TaskSlot: Slot } = constants

export const buffer = native.taskBuffer()
