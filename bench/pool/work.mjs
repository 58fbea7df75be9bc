// What every library's threads run. Each function takes one argument, as some pools allow no more.

import { createRequire } from 'node:module'

// Loaded at first use, so that the other rows do not pay for it.
const require = createRequire(import.meta.url)
let acorn

export const increment = (n) => n + 1

export const echo = (value) => value

export function fail(n) {
  throw new Error(`Call ${n} failed`)
}

/** A chain of multiplications: fixed work, which a thread cannot get through while descheduled. */
export function churn(steps) {
  let state = 1
  for (let i = 0; i < steps; i++) state = (Math.imul(state, 1664525) + i) | 0
  return state
}

export const readShared = ({ cells, index }) => Atomics.load(cells, index)

export function closePort({ port, n }) {
  port.close()
  return n + 1
}

/** Blocks its thread until the gate's cell is set. */
export const hold = (gate) => Atomics.wait(gate, 0, 0)

export const parse = (source) =>
  (acorn ??= require('acorn')).parse(source, { ecmaVersion: 'latest', sourceType: 'module' })

export const tableRow = (id) => ({ id, name: `user ${id}`, score: id * 1.37, active: id % 3 === 0 })

export const table = (length) => Array.from({ length }, (_, id) => tableRow(id))

/** Calls an actor, `count` at a time and `rounds` times over, and then sets the cell `done`. */
export async function relay({ actor, count, rounds, done }) {
  let results
  for (let round = 0; round < rounds; round++) {
    const calls = []
    for (let i = 0; i < count; i++) calls.push(actor.run('increment', [i]))
    results = await Promise.all(calls)
  }
  Atomics.store(done, 0, 1)
  return results
}

export function disconnect() {}

export function* countTo(last) {
  for (let n = 1; n <= last; n++) yield n
}

export class Service {
  increment(n) {
    return increment(n)
  }
}
