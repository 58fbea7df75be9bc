import { describe, expect, test, vi } from 'vitest'
import { all, fromPromise, group, runAsync, runTask, timeout, yieldNow } from 'wakepool'
import { attempt, executors, failing, never, source, thrownBy } from './helpers.js'

/** The functions below whose frames are in the stack, in order. */
const chainOf = (error) => error.stack.match(/\b(thrower|inner|middle|outer)(?= \()/g)

function* thrower() {
  yield* yieldNow()
  throw new Error('boom')
}
function* inner(task) {
  return yield* task
}
function* middle(task) {
  return yield* task
}
function* outer(task) {
  return yield* task
}

describe.each(executors)("under %s, an error's stack", (_, run) => {
  const chain = (task) => run(task).then(() => [], chainOf)

  test('shows the yield* chain', async () => {
    expect(await chain(outer(inner(thrower())))).toEqual(['thrower', 'inner', 'outer'])
  })

  test('shows the chain of each task that waited for a child', async () => {
    const task = outer(all([middle(timeout(inner(thrower()), { polls: 9 }))]))
    expect(await chain(task)).toEqual(['thrower', 'inner', 'middle', 'outer'])
  })

  test('crosses a group, by way of the task that waited for the child', async () => {
    const task = outer(group((g) => middle(g.spawn(inner(thrower())))))
    expect(await chain(task)).toEqual(['thrower', 'inner', 'middle', 'outer'])
  })

  test('shows who waited for a timeout', async () => {
    expect(await chain(outer(inner(timeout(source(9), { polls: 2 }))))).toEqual(['inner', 'outer'])
  })

  test('does not grow when one error is thrown again and again', async () => {
    const error = new Error('shared')
    const stacks = new Set()
    for (let i = 0; i < 3; i++) {
      await run(attempt(outer(all([failing(error)]))))
      stacks.add(error.stack)
    }
    expect(stacks.size).toBe(1)
  })

  test('is left alone if the error is frozen, or is an abort', async () => {
    for (const error of [Object.freeze(new Error('frozen')), AbortSignal.abort().reason]) {
      await expect(run(outer(all([failing(error)])))).rejects.toBe(error)
    }
    const { reason } = AbortSignal.abort()
    expect(await chain(outer(all([failing(reason)])))).toBeNull()
  })

  test('is not captured by tasks that succeed', async () => {
    const capture = vi.spyOn(Error, 'captureStackTrace')
    await run(group((g) => timeout(all([g.spawn(source(2))]), { ms: 1e9 })))
    const captures = capture.mock.calls.length
    capture.mockRestore()
    expect(captures).toBe(0)
  })
})

test("a rejection's stack shows who waited for the promise", async () => {
  const rejecting = fromPromise(async () => {
    await null
    throw new Error('boom')
  })
  expect(await runAsync(outer(inner(rejecting))).catch(chainOf)).toEqual(['inner', 'outer'])
})

test("a deadlock's stack shows where the task was stuck", () => {
  expect(chainOf(thrownBy(() => runTask(outer(inner(never())))))).toEqual(['inner', 'outer'])
})

test("a signal's reason is not changed, even by a clean-up that throws it", async () => {
  const reason = new Error('stop')
  const { stack } = reason
  const controller = new AbortController()
  const running = runAsync(outer(all([never(() => controller.signal.throwIfAborted())])), {
    signal: controller.signal,
  })
  controller.abort(reason)
  await expect(running).rejects.toBe(reason)
  expect([reason.stack, 'cause' in reason]).toEqual([stack, false])
})
