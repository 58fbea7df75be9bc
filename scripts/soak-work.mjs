import { setImmediate as turn } from 'node:timers/promises'
import { workerData } from 'node:worker_threads'
import { currentCall } from 'wakepool'

const start = (id) => Atomics.add(workerData.starts, id, 1)

export function echo(id, value) {
  start(id)
  return [id, value]
}

export async function later(id, value) {
  start(id)
  await turn()
  return [id, value]
}

export function fail(id) {
  start(id)
  throw Object.assign(new Error('failed'), { id })
}

export function ask(id, value) {
  start(id)
  return currentCall().main('pair', [id, value])
}

export function* stream(id, value) {
  start(id)
  yield* [id, value]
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
  start(id)
  process.exit(1)
}

export function crash(id) {
  start(id)
  setImmediate(() => JSON.parse('{'))
  return new Promise(() => {})
}
