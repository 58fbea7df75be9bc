import { expect, test } from 'vitest'
import { runAsync } from 'wakepool'
import { collect, never, noting } from './helpers.js'

test('runs that share a signal are dropped in the order that they started', async () => {
  const log = []
  const controller = new AbortController()
  const { signal } = controller
  const runs = ['a', 'b', 'c'].map((name) => runAsync(noting(log, name), { signal }))
  controller.abort()
  expect(log).toEqual(['a', 'b', 'c'])
  await Promise.allSettled(runs)
})

test('a run that nothing can wake or abort is collected, with its signal', async () => {
  function start() {
    const { signal } = new AbortController()
    void runAsync(never(), { signal })
    return new WeakRef(signal)
  }
  const signal = start()
  await collect()
  await collect()
  expect(signal.deref()).toBeUndefined()
})
