// The worker module. A connection cannot cross threads, so each thread holds its own.

import { DatabaseSync } from 'node:sqlite'
import { threadId } from 'node:worker_threads'
import { gzipSync } from 'node:zlib'

let database, insert

/** The pool's set-up. It runs on each new thread before any call does. */
export function open(file) {
  // SQLite has one writer at a time, and the others wait for up to `timeout`.
  database = new DatabaseSync(file, { timeout: 10_000 })
  database.exec('PRAGMA synchronous = NORMAL')
  insert = database.prepare('INSERT INTO pages (id, thread, body) VALUES (?, ?, ?)')
  console.log(`Opened on thread ${threadId}`)
}

/** The pool's teardown. It runs when a thread is recycled, and at `close`. */
export function close() {
  if (database === undefined) return
  database.close()
  console.log(`Closed on thread ${threadId}`)
}

export function save({ id, text }) {
  const body = gzipSync(text)
  insert.run(id, threadId, body)
  return body.length
}
