// Random programs that spawn, join, cancel, abort and throw from anywhere, `finally` blocks too.

import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { all, Channel, group, race, runAsync, timeout, yieldNow } from 'wakepool'
import { attempt, never, source } from './helpers.js'

const EXPECTED = /^ERR_WAKEPOOL_(TIMEOUT|CANCELLED|SUSPENDED_IN_DROP)|group has ended|^thrown$/

/** Runs the program that `choices` spell, and gives what went wrong. */
async function play(choices) {
  const pick = (count) => (choices.pop() ?? 0) % count
  const any = (list) => list[pick(list.length || 1)]
  const [groups, children, unjoined, faults] = [[], [], [], []]
  const controller = new AbortController()
  const channel = new Channel(1)
  let open = 0

  function note(error) {
    const text = String(error.code ?? error.message ?? error)
    if (!EXPECTED.test(text)) faults.push(error)
  }
  function spawn() {
    const child = any(groups).spawn(work)
    children.push(child)
    unjoined.push(child)
  }
  function* opening(g) {
    groups.push(g)
    yield* work()
  }
  const actions = [
    yieldNow,
    () => source(2),
    never,
    () => channel.send(1),
    () => channel.receive(),
    () => all([work, work]),
    () => race([work, work]),
    () => timeout(work, { polls: 2 }),
    () => attempt(work()),
    () => group(opening),
    () => group(opening),
    () => unjoined.pop(),
    ...Array(4).fill(spawn),
    ...Array(3).fill(() => any(children)?.cancel()),
    () => {
      if (pick(8) === 1) controller.abort('thrown')
      if (pick(2) === 1) throw 'thrown'
    },
  ]
  function* act(times) {
    try {
      for (let i = 0; i < times; i++) yield* any(actions)() ?? []
    } catch (error) {
      note(error)
      if (pick(3) === 1) throw error
    }
  }
  function* work() {
    open++
    try {
      yield* act(pick(6))
    } finally {
      open--
      yield* act(pick(2))
    }
  }

  function* main(g) {
    groups.push(g)
    for (let i = 0; i < 4; i++) spawn()
  }
  const running = runAsync(group(main), { signal: controller.signal }).catch(note)
  for (const child of children.slice(0, 3)) {
    await new Promise(setImmediate)
    try {
      child.cancel()
    } catch (error) {
      note(error)
    }
  }
  controller.abort('thrown')
  await running
  return { open, faults }
}

test('whatever tasks do to each other, the run ends and each finally runs once', async () => {
  const choices = fc.array(fc.noBias(fc.nat(9999)), { maxLength: 300, size: 'max' })
  const property = fc.asyncProperty(choices, async (given) => {
    expect(await play([...given])).toEqual({ open: 0, faults: [] })
  })
  await fc.assert(property, { seed: 9, numRuns: 3000 })
})
