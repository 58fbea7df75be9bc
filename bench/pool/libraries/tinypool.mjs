import { Tinypool } from 'tinypool'

export function open({ threads, module = '../work.mjs' }) {
  const pool = new Tinypool({
    filename: new URL(module, import.meta.url).href,
    name: 'echo',
    minThreads: threads,
    maxThreads: threads,
  })
  return {
    run: (name, value) => pool.run(value, { name }),
  }
}
