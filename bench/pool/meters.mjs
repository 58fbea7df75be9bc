// The ways to put a figure on a load. CPU time is the whole process's, in microseconds an item.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { availableParallelism } from 'node:os'
import { setImmediate, setTimeout } from 'node:timers/promises'
import v8 from 'node:v8'
import vm from 'node:vm'
import { inTurns } from '../request.mjs'

const WARM_UP_MS = 500
const PACED_TURN_MS = 70
const BUSY_MS = 500
const TABLE_ROWS = 500_000
const QUEUED_CALLS = 50_000

function cpuMicros() {
  const { user, system } = process.cpuUsage()
  return user + system
}

/** Resolves once the process has all but stopped using the CPU. */
export async function untilQuiet() {
  let before
  do await setTimeout(50, (before = cpuMicros()))
  while (cpuMicros() - before > 10_000)
}

/** Compares a batch's results, or an even sample of them if that would take long. */
function check(results, { expected }) {
  assert(results.length > 0)
  const step = results[0] instanceof Object ? Math.ceil(results.length / 3) : 1
  for (let i = results.length - 1; i >= 0; i -= step) {
    // Only wakepool keeps a Buffer a Buffer.
    const result = Buffer.isBuffer(results[i]) ? new Uint8Array(results[i]) : results[i]
    assert.deepEqual(result, expected(i))
  }
}

async function repeat({ batch, items = 1, gap = 0 }, ms) {
  const cpu = cpuMicros()
  const start = performance.now()
  let [count, elapsed, results] = [0, 0]
  while (elapsed < ms) {
    results = await batch()
    count += results.length * items
    elapsed = performance.now() - start
  }
  return { results, cost: (elapsed * 1e3) / count - gap, cpu: (cpuMicros() - cpu) / count - gap }
}

async function warmUp(load) {
  // The first batch waits for threads to start.
  await load.batch()
  await repeat(load, WARM_UP_MS)
}

/** The microseconds that `action` takes at best, on this thread. */
function timeAlone(action) {
  let best = Infinity
  for (const end = performance.now() + 50; performance.now() < end;) {
    const start = performance.now()
    action()
    best = Math.min(best, (performance.now() - start) * 1e3)
  }
  return best
}

export async function time(load, _pool, { ms } = {}) {
  await warmUp(load)
  const { results, cost, cpu } = await inTurns((turn) => repeat(load, turn), { ms })
  check(results, load)
  if (!load.alone) return { cost, cpu }
  const work = timeAlone(load.alone)
  return { cost, cpu, work, share: work / availableParallelism() / cost }
}

/** Times a load while two other processes compute. They stop by themselves if this one is killed. */
export async function timeWhileBusy(load) {
  await warmUp(load)
  const program = `fs.writeSync(1, '.'); for (const end = Date.now() + 10_000; Date.now() < end; );`
  const others = [1, 2].map(() => spawn(process.execPath, ['-e', program]))
  try {
    await Promise.all(others.map((other) => once(other.stdout, 'data')))
    const { results, cost, cpu } = await repeat(load, BUSY_MS)
    check(results, load)
    assert(
      others.every((other) => other.exitCode === null),
      'The busy processes ended too soon',
    )
    return { cost, cpu }
  } finally {
    for (const other of others) other.kill()
  }
}

/** The longest time between two turns of the event loop, in milliseconds, during one large call. */
export async function longestStall(load) {
  for (let i = 0; i < 3; i++) await load.batch(TABLE_ROWS / 25)
  let [last, cost] = [performance.now(), 0]
  function turn() {
    const now = performance.now()
    ;[last, cost] = [now, Math.max(cost, now - last)]
  }
  const timer = setInterval(turn, 1)
  const cpuBefore = cpuMicros()
  const rows = await load.batch(TABLE_ROWS)
  turn()
  clearInterval(timer)
  const cpu = cpuMicros() - cpuBefore
  assert.equal(rows.length, TABLE_ROWS)
  check(rows, load)
  return { cost, cpu }
}

export async function cpuTime(load, pool) {
  // At the load's own pace, the compiler would be at work for ten seconds. This is the same, only
  // quicker: threads sleep between calls, and timers fire.
  const cell = new Int32Array(new SharedArrayBuffer(4))
  for (let i = 0; i < 8000; i++) {
    Atomics.wait(cell, 0, 0, 0.05)
    void Promise.all([setTimeout(1 + (i % 8))])
    await Promise.all([pool.run('increment', i), setImmediate()])
  }
  const { cpu } = await time(load, pool, { ms: PACED_TURN_MS })
  return { cost: cpu, cpu }
}

/** Bytes in use on this thread's heap after a collection, and bytes resident outside it. */
async function bytesInUse(gc) {
  for (let i = 0; i < 2; i++) await setTimeout(20, gc())
  const heap = v8.getHeapStatistics()
  return { heap: heap.used_heap_size, native: process.memoryUsage.rss() - heap.total_physical_size }
}

export async function weigh(load, pool, { scale, threads = availableParallelism() }) {
  v8.setFlagsFromString('--expose-gc')
  const gc = vm.runInNewContext('gc')
  await warmUp(load)
  const gate = new Int32Array(new SharedArrayBuffer(4))
  for (let i = 0; i < threads; i++) void pool.run('hold', gate)
  const calls = Array.from({ length: QUEUED_CALLS * scale })
  const before = await bytesInUse(gc)
  const cpuBefore = cpuMicros()
  for (let i = 0; i < calls.length; i++) calls[i] = pool.run('increment', i)
  const cpu = (cpuMicros() - cpuBefore) / calls.length
  const after = await bytesInUse(gc)
  assert.equal(await Promise.race([calls[0], setTimeout(1, 'queued')]), 'queued')
  Atomics.store(gate, 0, 1)
  Atomics.notify(gate, 0)
  check(await Promise.all(calls.slice(0, 100)), load)
  const bytes = after.heap - before.heap + Math.max(0, after.native - before.native)
  return { cost: bytes / calls.length, cpu }
}
