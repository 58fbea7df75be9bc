// The same programs on fast-check's scheduler. Each latency, and each timer, is one of its tasks.
// It is driven by `waitFor` and `waitIdle`, since `waitOne` and `waitAll` are deprecated.

import * as fc from 'fast-check'

const resolved = Promise.resolve()
let io

function wrap(object) {
  const view = {}
  for (const name of Object.getOwnPropertyNames(Object.getPrototypeOf(object))) {
    view[name] = async (...args) => {
      await io(name)
      const result = await object[name](...args)
      await io(name)
      return result
    }
  }
  return view
}

/** How many schedules were tried, and whether the last failed. */
export async function search(body, numRuns, seed, mayDeadlock) {
  let runs = 0
  const property = fc.asyncProperty(fc.scheduler(), async (scheduler) => {
    runs++
    io = (label) => scheduler.schedule(resolved, label)
    const running = body({ io, wrap })
    if (!mayDeadlock) return void (await scheduler.waitFor(running))
    // In a deadlock, `waitFor` would hang.
    let passed = false
    running.then(() => (passed = true)).catch(() => {})
    await scheduler.waitIdle()
    return passed
  })
  const { setTimeout } = globalThis
  globalThis.setTimeout = (callback) => io('timer').then(callback)
  try {
    await fc.assert(property, { numRuns, seed, endOnFailure: true })
    return { runs, failed: false }
  } catch (error) {
    if (!error.message.startsWith('Property failed')) throw error
    return { runs, failed: true }
  } finally {
    globalThis.setTimeout = setTimeout
  }
}
