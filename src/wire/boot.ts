import type { MessagePort } from 'node:worker_threads'

/** The one message that a thread gets on its `parentPort`. */
export interface Boot {
  ticket: number
  worker: number
  concurrency: number
  /** A file URL. */
  module: string | undefined
  /** For an actor, the class to construct. */
  className: string | undefined
  /** Carries the parcels of calls to the thread, and back only word that it has its seat. */
  callPort: MessagePort
  /** Carries every other parcel, both ways. */
  port: MessagePort
}

/** A target as text: one of these, and then a name or a function's source. */
export const NAMED = 'n'
export const INLINE = 'f'
