import { native } from '../native.js'

/** The handle of this thread's inbox in Rust. */
export const inbox = native.inboxOpen()
/** The id by which other threads know that inbox. */
export const thisThread = native.inboxThread(inbox)
