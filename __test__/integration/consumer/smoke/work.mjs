import { threadId } from 'node:worker_threads'
import { currentCall } from 'wakepool'

globalThis.evaluations = (globalThis.evaluations ?? 0) + 1

export const add = (a, b) => a + b
export const echo = (value) => value
export const ask = (name) => currentCall().main(name)
export const whereAmI = () => ({ threadId, evaluations: globalThis.evaluations })

export function spin() {
  const call = currentCall()
  while (!call.cancelled);
}

export function fail() {
  throw new RangeError('too far')
}
