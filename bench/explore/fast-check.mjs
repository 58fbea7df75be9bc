// The same programs on fast-check's scheduler. Each latency, and each timer, is one of its tasks.

import * as fc from 'fast-check'

const resolved = Promise.resolve()
let io

function wrap(object) {
  const remote =
    (name) =>
    async (...args) => {
      await io(name)
      const result = await object[name](...args)
      await io(name)
      return result
    }
  return new Proxy(object, { get: (_, name) => (name === 'then' ? undefined : remote(name)) })
}

/** How many schedules were tried, and whether the last failed. */
export async function search(body, numRuns, seed, mayDeadlock) {
  let runs = 0
  const property = fc.asyncProperty(fc.scheduler(), async (scheduler) => {
    runs++
    io = (label) => scheduler.schedule(resolved, label)
    const running = body({ io, wrap })
    if (!mayDeadlock) return void (await scheduler.waitFor(running))
    // `waitFor` would hang.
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
  } catch {
    return { runs, failed: true }
  } finally {
    globalThis.setTimeout = setTimeout
  }
}
