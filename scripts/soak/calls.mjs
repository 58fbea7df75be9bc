// Makes one planned call.

import assert from 'node:assert/strict'
import { setTimeout as delay } from 'node:timers/promises'
import { runAsync } from 'wakepool'
import { judgeFailure, judgeResult } from './judge.mjs'
import { request } from './request.mjs'
import { lineOf, LONG_STREAM, payloads, PIECES } from './values.mjs'

async function readLate(values) {
  await delay(5)
  const read = await Array.fromAsync(values)
  assert(
    read.splice(0, LONG_STREAM).every((value, index) => value === index),
    'A stream gave a wrong value',
  )
  return read
}

async function split(pool, way, args, { signal, timeout, priority }) {
  const options = { signal, timeout, priority, pieces: PIECES }
  const method = way === 'runSync' ? 'splitSync' : 'split'
  const [result, ...rest] = await pool[method]('range', PIECES, args, options)
  assert.deepEqual(
    rest,
    Array.from({ length: PIECES - 1 }, (_, index) => index + 1),
  )
  return result
}

function relay({ pool, relays }, target, args, { timeout, priority, key }) {
  return relays.run('relay', [pool, target, args, { timeout, priority, key }])
}

async function invoke(life, { target, way }, args, options) {
  const { pool, relays } = life
  if (target === 'relayAndExit') return relays.run(target, [pool, args])
  if (target === 'range') return split(pool, way, args, options)
  if (target === 'stream') return Array.fromAsync(pool.stream(target, args, options))
  if (target === 'longStream') return readLate(pool.stream(target, args, options))
  if (way === 'handle') return relay(life, target, args, options)
  if (way === 'task') return (await runAsync(pool.task(target, args, options))).value
  return pool[way](target, args, options)
}

/** Gives the name of the call's outcome. */
export async function call(life, plan) {
  const { id, target, way, payload, priority, key, interruption } = plan
  const value = payloads[payload](id)
  const controller = new AbortController()
  const options = { priority, key }
  if (target === 'ask') options.main = { pair: (value) => [request.getStore().id, value] }
  if (payload === 'transfer') options.transfer = [value.buffer]
  if (interruption.startsWith('abort')) options.signal = controller.signal
  // A blocked owner cannot abort, so whatever never ends has a timeout.
  if (interruption === 'timeout' || target === 'spin' || target === 'untilCancelled') {
    options.timeout = 1
  }

  const wasClosing = life.closing
  // A task and a relay submit their calls later than they are made.
  const submitsNow = way !== 'task' && way !== 'handle'
  const line =
    key !== undefined && submitsNow && target !== 'range' ? lineOf(key, priority) : undefined
  const outcome = request.run(
    { id, line, version: life.version },
    invoke,
    life,
    plan,
    [id, value],
    options,
  )
  if (interruption === 'abortNow') controller.abort(id)
  if (interruption === 'abortSoon') setImmediate(() => controller.abort(id))
  const isLate = () => (submitsNow ? wasClosing : life.closing)
  return outcome.then(
    (result) => judgeResult(life, plan, result),
    (error) => judgeFailure(life, plan, error, { ...options, late: isLate() }),
  )
}
