import { AsyncLocalStorage } from 'node:async_hooks'
import { tracingChannel } from 'node:diagnostics_channel'
import { describe, expect, onTestFinished, test } from 'vitest'
import { actorWays, ARRIVED, BROKEN, code, collect, GATE, kinds, makePool, range } from './helpers'
import { reasonOf, threadEvents, traceCalls, until } from './helpers'

const names = (events) => events.map(({ name }) => name).join(' ')

describe.each(kinds)('wakepool.call, for %s', (_, make) => {
  test.each([
    ['run', 'add', 'start end asyncStart asyncEnd', { result: 3 }],
    ['run', 'failInWorker', 'start end error asyncStart asyncEnd', { error: { message: '1' } }],
    ['runSync', 'add', 'start end', { result: 3 }],
    ['runSync', 'failInWorker', 'start error end', { error: { message: '1' } }],
  ])("traces %s of %s by Node's conventions", async (way, target, order, outcome) => {
    const pool = make()
    const events = traceCalls(pool)
    await Object.fromEntries(actorWays)
      [way](pool, target, [1, 2])
      .catch(() => {})
    expect(names(events)).toBe(order)
    expect(new Set(events.map(({ message }) => message)).size).toBe(1)
    expect({ ...events[0].message, pool: undefined }).toMatchObject({ target, ...outcome })
  })

  test('traces a task once', async () => {
    const pool = make()
    const events = traceCalls(pool)
    await Object.fromEntries(actorWays).task(pool, 'add', [1, 2])
    expect(names(events).match(/\bstart/g)).toHaveLength(1)
    expect([events[0].message.target, events[0].message.result]).toEqual(['add', 3])
  })

  test('traces a stream as a promise of its end', async () => {
    const pool = make()
    const events = traceCalls(pool)
    const values = pool.stream('count', [5000])
    await values.next()
    expect(names(events)).toBe('start end')
    await collect(values)
    await until(() => events.length >= 4)
    expect(names(events)).toBe('start end asyncStart asyncEnd')
  })
})

test.each([
  [
    'fails',
    (pool) => reasonOf(collect(pool.stream('countThenFail', [3]))),
    'error asyncStart asyncEnd',
  ],
  ['is left', (pool) => pool.stream('count', [Infinity]).return(), 'asyncStart asyncEnd'],
])('the trace of a stream that %s ends', async (_, use, ending) => {
  const pool = makePool()
  const events = traceCalls(pool)
  await use(pool)
  await until(() => names(events).endsWith('asyncEnd'))
  expect(names(events)).toMatch(new RegExp(`^start end .*${ending}$`))
})

test('an inline function is traced under its name', async () => {
  const pool = makePool()
  const events = traceCalls(pool)
  await pool.run(function resize() {})
  expect(events[0].message.target).toBe('resize')
})

test('a map traces each item', async () => {
  const pool = makePool()
  const events = traceCalls(pool)
  await collect(pool.map('echo', range(3000)))
  const ends = () => events.filter(({ name }) => name === 'asyncEnd')
  await until(() => ends().length === 3000)
  expect(
    ends()
      .map(({ message }) => message.result)
      .sort((a, b) => a - b),
  ).toEqual(range(3000))
  expect(events).toHaveLength(4 * 3000)
})

test('a call that is refused is traced with its error', async () => {
  const pool = makePool()
  const events = traceCalls(pool)
  await pool.close()
  await reasonOf(pool.run('id'))
  expect(events.find(({ name }) => name === 'error').message.error).toMatchObject(code('CLOSED'))
})

test("a store that is bound to the trace's start is seen by context", async () => {
  const [span, { start }] = [new AsyncLocalStorage(), tracingChannel('wakepool.call')]
  start.bindStore(span, ({ target }) => `span of ${target}`)
  onTestFinished(() => void start.unbindStore(span))
  const pool = makePool({ context: () => span.getStore() })
  expect(await pool.run('getContext')).toBe('span of getContext')
})

describe('wakepool.thread', () => {
  async function firstLife(events) {
    await until(() => events.some(({ event }) => event === 'end'))
    return events
      .filter(({ threadId }) => threadId === events[0].threadId)
      .map((message) => ({ ...message, pool: undefined }))
  }

  function stop(pool) {
    return reasonOf(pool.run('hold', [ARRIVED, GATE], { timeout: 20 }))
  }

  test.each([
    ['closed', {}, (pool) => pool.close()],
    ['idle', { idleTimeout: 1 }, () => {}],
    ['recycled', { recycle: { calls: 1 } }, () => {}],
    ['recycled', {}, (pool) => pool.recycle()],
    ['stopped', { grace: 0 }, stop],
    ['died', {}, (pool) => reasonOf(pool.run('exit', [1]))],
  ])('tells of a start, readiness and the end %s, with %j', async (reason, options, end) => {
    const pool = makePool(options)
    const events = threadEvents(pool)
    const threadId = await pool.run('id')
    await end(pool)
    expect(await firstLife(events)).toMatchObject([
      { threadId, event: 'start' },
      { threadId, event: 'ready' },
      { threadId, event: 'end', reason },
    ])
  })

  const messagesOf = (error) => `${error.message} ${error.cause?.message}`

  test('gives the error of a crash', async () => {
    const pool = makePool()
    const events = threadEvents(pool)
    await reasonOf(pool.run('crash'))
    const { reason, error } = (await firstLife(events)).at(-1)
    expect([reason, messagesOf(error)]).toEqual(['died', expect.stringContaining('stray')])
  })

  test('gives the error of a failed load, and no readiness', async () => {
    const pool = makePool()
    const events = threadEvents(pool)
    pool.open(BROKEN)
    await reasonOf(pool.run('id'))
    const life = await firstLife(events)
    expect(life).toMatchObject([{ event: 'start' }, { event: 'end', reason: 'load' }])
    expect(messagesOf(life[1].error)).toContain('broken')
  })

  test.each(kinds)('has told of an orderly end when the close of %s resolves', async (_, make) => {
    const pool = make()
    const events = threadEvents(pool)
    await pool.run('id')
    await pool.close()
    const { event, reason, error } = events.at(-1)
    expect([event, reason, error]).toEqual(['end', 'closed', undefined])
  })
})
