// The constants of the Rust scheduler, and the buffer that is shared with it.

import { native } from '../native.js'

export const { TaskAction: Action, TaskChange: Change, TaskSlot: Slot } = native

export const buffer = native.taskBuffer()
