import { afterAll } from 'vitest'
import { ThreadPool } from 'wakepool'

export const pool = new ThreadPool({ module: new URL('./work.mjs', import.meta.url), threads: 1 })
afterAll(() => pool.close())

function way(name) {
  const call = async (target, args = [], options = undefined) => pool[name](target, args, options)
  return {
    name,
    call,
    /** Sends the value to the pool's thread and back, transferring both ways what is listed. */
    roundTrip: (value, transfer = undefined) =>
      transfer ? call('moveBack', [value, transfer], { transfer }) : call('echo', [value]),
    /** What the call rejects with. */
    failure: (target, args = [], options = undefined) =>
      call(target, args, options).then(
        () => Promise.reject(new Error('The call did not fail')),
        (reason) => reason,
      ),
  }
}

/** The two ways to call, for `describe.each`. */
export const WAYS = [way('run'), way('runSync')]

/** Wraps the value in this many arrays, objects, Maps and Sets by turns. */
export function nest(value, levels) {
  const wrappers = [(v) => [v], (v) => ({ v }), (v) => new Map([[0, v]]), (v) => new Set([v])]
  for (let i = 0; i < levels; i++) value = wrappers[i % 4](value)
  return value
}

/** Enough objects of one shape that the receiver compiles it, and uses what it compiled. */
export const many = (make) => Array.from({ length: 200 }, (_, i) => make(i))

/** An object whose getters nest without end. */
export const endless = () => ({
  get left() {
    return endless()
  },
  get right() {
    return endless()
  },
})
