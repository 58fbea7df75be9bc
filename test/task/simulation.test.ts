// The seam is not public, so this loads the source: a second copy of it over the one addon.

import { afterEach, expect, test } from 'vitest'
import * as published from 'wakepool'
import { all, runAsync, runLoop, runTask, simulate, sleep } from '../../src/task/index.js'

const HOUR = 3_600_000

function virtual(choose = () => 0) {
  const timers = new Set()
  const clock = {
    ms: 0,
    /** Fires timers, earliest first, until none is left. */
    runOut() {
      while (timers.size > 0) {
        const next = [...timers].reduce((a, b) => (b.at < a.at ? b : a))
        timers.delete(next)
        clock.ms = next.at
        next.callback()
      }
    },
  }
  simulate({
    now: () => clock.ms,
    block: (ms) => void (clock.ms += ms),
    choose,
    setTimer(callback, ms) {
      const timer = { callback, at: clock.ms + ms }
      timers.add(timer)
      return () => timers.delete(timer)
    },
  })
  return clock
}

afterEach(() => simulate(undefined))

test('hours pass on a virtual clock, on every executor', async () => {
  const clock = virtual()
  const hours = () => all([sleep(HOUR), sleep(2 * HOUR)])
  const running = runAsync(hours())
  clock.runOut()
  expect([(await running).polls, runTask(hours()).polls, runLoop(hours()).polls]).toEqual([3, 3, 3])
  expect(clock.ms).toBe(6 * HOUR)
})

test('the simulation picks the order of ready children', () => {
  const orders = new Set()
  for (let schedule = 0; schedule < 6; schedule++) {
    virtual((count) => schedule % count)
    let order = ''
    const child = (name) =>
      function* () {
        order += name
      }
    runTask(all(['a', 'b', 'c'].map(child)))
    orders.add(order)
  }
  expect(orders.size).toBe(6)
})

test('two copies of the JavaScript keep their tasks apart', () => {
  const outcome = runTask(
    all([
      sleep(1),
      function* () {
        return published.runTask(published.all([published.yieldNow()])).polls
      },
    ]),
  )
  expect(outcome).toEqual({ value: [undefined, 2], polls: 2 })
})
