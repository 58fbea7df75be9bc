import { describe, expect, test, vi } from 'vitest'
import { all, Channel, fromPromise, group, PENDING, pollFn, race, runAsync } from 'wakepool'
import { runTask, sleep, timeout, yieldNow } from 'wakepool'
import { attempt, code, executors, failing, gate, never, noting } from './helpers.js'
import { source, thrownBy } from './helpers.js'

const boom = new Error('boom')

function* cleaningUp(cleanUp) {
  try {
    yield* never()
  } finally {
    yield* cleanUp()
  }
}

/** Each drops `task` after its first poll, and gives what the dropper saw thrown. */
const droppers = {
  race: async (task) => runTask(attempt(race([task, source(1)]))).value,
  all: async (task) => runTask(attempt(all([task, failing(boom, 1)]))).value,
  timeout: async (task) => runTask(attempt(timeout(task, { polls: 1 }))).value,
  deadlock: async (task) => thrownBy(() => runTask(task)),
  async cancel(task) {
    let error
    runTask(
      group(function* (g) {
        const child = g.spawn(task)
        yield* yieldNow()
        try {
          child.cancel()
        } catch (thrown) {
          error = thrown
        }
      }),
    )
    return error
  },
  abort(task) {
    const controller = new AbortController()
    const running = runAsync(task, { signal: controller.signal })
    controller.abort()
    return running.catch((error) => error)
  },
}

describe.each(Object.entries(droppers))('a drop by %s', (_, drop) => {
  test('is synchronous, and runs each finally once, innermost first', async () => {
    const log = []
    const leaf = never(() => log.push('leaf'))
    const dropped = drop(
      noting(log, 'outer', all([noting(log, 'child', noting(log, 'inner', leaf))])),
    )
    expect(log).toEqual(['leaf', 'inner', 'child', 'outer'])
    await dropped
    expect(log).toHaveLength(4)
  })

  test('is the last that a task sees of its executor', async () => {
    const leaf = gate()
    await drop(leaf.task)
    leaf.open()
    await new Promise(setImmediate)
    expect(leaf.polls).toBe(1)
  })

  test('cuts off a finally that suspends, runs the outer ones, and says so', async () => {
    const log = []
    function* slowCleanUp() {
      yield* never(() => log.push('wait dropped'))
      log.push('past the wait')
    }
    function* outer() {
      yield* cleaningUp(slowCleanUp)
      log.push('carried on')
    }
    const error = await drop(noting(log, 'outermost', outer()))
    expect(log).toEqual(['wait dropped', 'outermost'])
    expect(error).toMatchObject(code('SUSPENDED_IN_DROP'))
    expect(error.stack).toContain('slowCleanUp')
  })

  test('skips the rest of a finally that the task was already waiting in', async () => {
    const log = []
    function* closing() {
      try {
        throw new Error('on its way out')
      } finally {
        yield* never(() => log.push('wait dropped'))
        log.push('past the wait')
      }
    }
    const error = await drop(noting(log, 'outer', closing()))
    expect(log).toEqual(['wait dropped', 'outer'])
    expect(String(error?.message)).not.toMatch(/on its way out|suspended while/)
  })

  test('lets a finally use tasks that are ready', async () => {
    const channel = new Channel()
    function* outer() {
      yield* cleaningUp(() => all([channel.send('a'), group((g) => g.spawn(channel.send('b')))]))
      channel.trySend('carried on')
    }
    expect((await drop(outer()))?.code).not.toBe('ERR_WAKEPOOL_SUSPENDED_IN_DROP')
    expect(channel.drain()).toEqual(['a', 'b'])
  })

  test('drops the children of a combinator that a finally waits for', async () => {
    const log = []
    const error = await drop(cleaningUp(() => all([noting(log, 'child', sleep(1))])))
    expect([log, error.code]).toEqual([['child'], 'ERR_WAKEPOOL_SUSPENDED_IN_DROP'])
  })

  test('cuts off a task that catches an error from its own clean-up', async () => {
    const log = []
    function* survivor() {
      try {
        yield* cleaningUp(() => failing('from clean-up'))
      } catch (error) {
        log.push(error)
      }
      yield* yieldNow()
      log.push('survived')
    }
    expect(await drop(survivor())).toMatchObject(code('SUSPENDED_IN_DROP'))
    expect(log).toEqual(['from clean-up'])
  })

  test('gives the dropper what clean-up throws, and still drops the rest', async () => {
    const log = []
    const broken = new Error('broken')
    const leaf = never(() => {
      throw broken
    })
    expect(await drop(all([noting(log, 'a', leaf), noting(log, 'b')]))).toBe(broken)
    expect(log).toEqual(['a', 'b'])
  })

  test('ends even if the task refuses to', async () => {
    function* stubborn() {
      for (;;) {
        try {
          yield* never()
        } finally {
          // oxlint-disable-next-line no-unsafe-finally
          continue
        }
      }
    }
    expect(await drop(stubborn())).toMatchObject(code('SUSPENDED_IN_DROP'))
  })
})

test('the failure that led to a failed clean-up is its cause', async () => {
  expect((await droppers.all(cleaningUp(yieldNow))).cause).toBe(boom)
  expect((await droppers.abort(cleaningUp(yieldNow))).cause.name).toBe('AbortError')
})

describe.each(executors)('%s', (_, run) => {
  test("runs a leaf's drop only if it is cancelled after its first poll", async () => {
    const drop = vi.fn()
    await run(race([source(0), never(drop)]))
    await run(pollFn(() => 'ended', drop))
    await run(attempt(pollFn(() => JSON.parse('{'), drop)))
    expect(drop).not.toHaveBeenCalled()
    await run(race([never(drop), source(0)]))
    expect(drop).toHaveBeenCalledOnce()
  })

  test('drops a child that has yet to start before the body that spawned it', async () => {
    let seen
    const failed = group(function* (g) {
      let late
      g.spawn(function* () {
        late = g.spawn(never())
        throw boom
      })
      try {
        yield* never()
      } finally {
        seen = yield* attempt(late)
      }
    })
    await expect(run(failed)).rejects.toBe(boom)
    expect(seen).toMatchObject(code('CANCELLED'))
  })

  test('drops a child that cancels itself when that poll returns', async () => {
    const log = []
    const { value } = await run(
      group(function* (g) {
        const child = g.spawn(function* () {
          child.cancel()
          log.push('still running')
          yield* noting(log, 'dropped', yieldNow())
          log.push('polled again')
        })
        return yield* attempt(child)
      }),
    )
    expect([log, value.code]).toEqual([['still running', 'dropped'], 'ERR_WAKEPOOL_CANCELLED'])
  })

  test('lets a finally cancel the task that is being dropped, or its ancestor', async () => {
    const log = []
    let inner
    await run(
      group(function* (g) {
        const outer = g.spawn(
          noting(
            log,
            'outer',
            group(function* (h) {
              inner = h.spawn(
                cleaningUp(function* () {
                  inner.cancel()
                  outer.cancel()
                  log.push('inner')
                }),
              )
              yield* never()
            }),
          ),
        )
        yield* yieldNow()
        inner.cancel()
        log.push('cancelled')
      }),
    )
    expect(log).toEqual(['inner', 'outer', 'cancelled'])
  })
})

test('a task that aborts its own run is dropped when that poll returns', async () => {
  const log = []
  const controller = new AbortController()
  const leaf = pollFn(
    (waker) => {
      controller.abort(boom)
      waker.wake()
      log.push('polled')
      return PENDING
    },
    () => log.push('dropped'),
  )
  await expect(runAsync(all([leaf]), { signal: controller.signal })).rejects.toBe(boom)
  expect(log).toEqual(['polled', 'dropped'])
})

test("dropping fromPromise aborts its signal, and its promise's rejection goes unreported", async () => {
  let given
  const waiting = fromPromise((signal) => {
    given = signal
    return new Promise((_, reject) => signal.addEventListener('abort', () => reject(boom)))
  })
  await runAsync(race([waiting, source(1)]))
  expect(given.aborted).toBe(true)
})
