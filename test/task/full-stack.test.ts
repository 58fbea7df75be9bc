import { expect, test } from 'vitest'
import { node } from './helpers.js'

/** A child process, in which `atEachDepth` acts on the way back from an overflow of the stack. */
const withSmallStack = (program) =>
  node(
    '--stack-size=200',
    // Frames then have the same size in every run.
    '--jitless',
    '-e',
    `const { all, PENDING, pollFn, runAsync, runTask, yieldNow } = require('wakepool')
    process.on('unhandledRejection', () => {})
    const wakes = []
    const poll = ({ wake }) => ((wakes[wakes.length] = wake), PENDING)
    function atEachDepth(act) {
      const tasks = Array.from({ length: 1000 }, () => all([pollFn(poll), yieldNow()]))
      const results = []
      function attempt(task) {
        try {
          results[results.length] = act(task)
        } catch (error) {
          results[results.length] = error
        }
      }
      function descend() {
        try {
          descend()
        } catch {}
        if (tasks.length > 0) attempt(tasks.pop())
      }
      // Compiling takes so much stack that it would hide every other overflow.
      attempt(tasks.pop())
      descend()
      return results
    }
    const kinds = (errors) => [...new Set(errors.map((error) => error.name))].sort().join()
    ${program}`,
  )

test('an abort reaches every run on its signal, though some met the end of the stack', async () => {
  const printed = await withSmallStack(`
    const controller = new AbortController()
    const options = { signal: controller.signal }
    const runs = atEachDepth((task) => runAsync(task, options))
    controller.abort()
    Promise.all(runs.map((run) => Promise.resolve(run).catch((error) => error)))
      .then((errors) => console.log(kinds(errors)))`)
  expect(printed).toBe('AbortError,RangeError\n')
})

test('a waker does not throw, though its run met the end of the stack', async () => {
  const printed = await withSmallStack(`
    atEachDepth(runAsync)
    for (const wake of wakes) wake()
    console.log(wakes.length > 500)`)
  expect(printed).toBe('true\n')
})

test('runTask returns even if the stack overflows as it drops a deadlocked task', async () => {
  const printed = await withSmallStack('console.log(kinds(atEachDepth(runTask)))')
  expect(printed).toBe('RangeError,WakepoolError\n')
})
