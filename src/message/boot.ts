import type { MessagePort } from 'node:worker_threads'

/** What a thread needs to know of its owner's `stdout` or `stderr`, if that is a terminal. */
export interface Terminal {
  columns: number
  rows: number
  colorDepth: number
}

/** What every thread of a pool is told. */
export interface WorkerSettings {
  /** A file URL. */
  module: string | undefined
  /** The names of exports. */
  teardown: string | undefined
  around: string | undefined
  measuresHeap: boolean
  isActor: boolean
}

/** The one message that a thread gets on its `parentPort`. */
export interface Boot extends WorkerSettings {
  nativeId: number
  worker: number
  /** The owner's thread, and the port that leads there. */
  owner: number
  port: MessagePort
  terminals: (Terminal | undefined)[]
}

// A target as text starts with one of these.

/** Then an export's name. */
export const NAMED = 'n'
/** Then a function's name as JSON, a line break, and its source. */
export const INLINE = 'f'
/** Then the name of the class that an actor constructs. */
export const CONSTRUCTOR = 'c'
