import { Tinypool } from 'tinypool'

export function open({ threads, moving }) {
  const pool = new Tinypool({
    filename: new URL(moving ? import.meta.url : '../work.mjs', import.meta.url).href,
    name: moving ? 'echoMoving' : 'echo',
    minThreads: threads,
    maxThreads: threads,
  })
  return {
    run: (name, value) => pool.run(value, { name }),
    runMoving: (name, value, transferList) => pool.run(value, { name, transferList }),
    runWithSignal: (name, value, signal) => pool.run(value, { name, signal }),
    runWithTimeout: (name, value, ms) => pool.run(value, { name, signal: AbortSignal.timeout(ms) }),
  }
}

export const echoMoving = (bytes) => Tinypool.move(bytes)
