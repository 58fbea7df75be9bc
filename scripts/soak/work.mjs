// The soak's targets. Each takes its call's id first, and most give it back with the value.

import assert from 'node:assert/strict'
import { AsyncLocalStorage } from 'node:async_hooks'
import { createWriteStream } from 'node:fs'
import { setImmediate as turn } from 'node:timers/promises'
import { workerData } from 'node:worker_threads'
import { currentCall } from 'wakepool'
import { LONG_STREAM, PIECES } from './values.mjs'

const storage = new AsyncLocalStorage()
let version = 0
let hasRun = false

export const configure = (newVersion) => void (version = newVersion)

export async function tearDown() {
  await turn()
  if (hasRun) Atomics.sub(workerData.awaitingTeardown, 0, 1)
}

/** Checks what the caller sent along. A call through a handle has no context. */
function checkContext(id, context = { version: 1 }) {
  assert.equal(context.id ?? id, id, `Call ${id} has another's context`)
  assert(version >= context.version, `Call ${id} started before its set-up`)
  if (context.line === undefined) return
  const last = Atomics.exchange(workerData.lastStarted, context.line, id)
  assert(last <= id, `Call ${id} started after call ${last} of its key`)
}

/** Counts the start, and leaves a store that no other call may see. */
function start(id) {
  Atomics.add(workerData.starts, id, 1)
  if (!hasRun) Atomics.add(workerData.awaitingTeardown, 0, 1)
  hasRun = true
  checkContext(id, currentCall().context)
  assert.equal(storage.getStore(), undefined, `Call ${id} started in another's context`)
  storage.enterWith(id)
}

export function echo(id, value) {
  start(id)
  return [id, value]
}

export async function later(id, value) {
  start(id)
  await turn()
  return [storage.getStore(), value]
}

export function fail(id) {
  start(id)
  throw Object.assign(new Error('failed'), { id })
}

export function ask(id, value) {
  start(id)
  return currentCall().main('pair', [value])
}

export function* stream(id, value) {
  start(id)
  yield* [id, value]
}

export function* longStream(id, value) {
  start(id)
  for (let n = 0; n < LONG_STREAM; n++) yield n
  yield* [id, value]
}

export function log(id, value) {
  console.log(String(id))
  return echo(id, value)
}

let file
/** Does not wait for its write, which may be pending when the thread ends. */
export function append(id, value) {
  file ??= createWriteStream(workerData.file, { flags: 'a' })
  file.write(`${id}\n`)
  return echo(id, value)
}

/** The first range of a split stands for its call. */
export const range = (first, _end, id, value) => (first === 0 ? echo(id, value) : first)

const DEPTH = 3

/** A binary tree of nested calls, which counts its leaves. */
export async function leaves(id, depth) {
  const { pool, context } = currentCall()
  assert.equal(context?.id ?? id, id, `A nested call of ${id} has another's context`)
  if (depth === 0) return 1
  const [left, right] = await Promise.all([0, 1].map(() => pool.run('leaves', [id, depth - 1])))
  return left + right
}

export function leavesSync(depth) {
  const { pool } = currentCall()
  const below = () => pool.runSync('leavesSync', [depth - 1])
  return depth === 0 ? 1 : below() + below()
}

export async function fork(id, value) {
  start(id)
  assert.equal(await leaves(id, DEPTH), 2 ** DEPTH)
  return [storage.getStore(), value]
}

export function forkSync(id, value) {
  start(id)
  assert.equal(leavesSync(DEPTH), 2 ** DEPTH)
  return [storage.getStore(), value]
}

export function fill(first, end, cells) {
  for (let index = first; index < end; index++) cells[index]++
}

export function splitInside(id, value) {
  start(id)
  const cells = new Uint8Array(new SharedArrayBuffer(64))
  currentCall().pool.splitSync('fill', cells.length, [cells], { pieces: PIECES })
  assert(
    cells.every((times) => times === 1),
    'A range was missed or repeated',
  )
  return [id, value]
}

export function untilCancelled(id) {
  start(id)
  const { signal } = currentCall()
  return signal.aborted || new Promise((resolve) => signal.addEventListener('abort', resolve))
}

export function spin(id) {
  start(id)
  for (;;);
}

export function exit(id) {
  log(id)
  process.exit(1)
}

export function crash(id) {
  start(id)
  setImmediate(() => JSON.parse('{'))
  return new Promise(() => {})
}

export const item = ({ target, id, value }) => ({ echo, later, fail, log, exit })[target](id, value)
