import { expect } from 'vitest'
import { LIMIT, over } from '../faults/helpers'

export * from '../production/helpers'

export const { module, kinds, command, script, makePool, makeActor } = over(
  new URL('fixtures/work.mjs', import.meta.url),
)

/** Expects a cell to be set while this thread's event loop stands still. */
export function expectWhileBlocked({ cells }, cell) {
  expect(Atomics.wait(cells, cell, 0, LIMIT.timeout)).not.toBe('timed-out')
}
