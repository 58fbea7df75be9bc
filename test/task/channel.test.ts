import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { all, Channel, group, race, runAsync, runTask, timeout, yieldNow } from 'wakepool'
import { attempt, code, executors, source } from './helpers.js'

function* sendAll(channel, values) {
  for (const value of values) yield* channel.send(value)
}

function* receiveSome(channel, count) {
  const values = []
  while (values.length < count) values.push(yield* channel.receive())
  return values
}

describe.each(executors)('%s', (_, run) => {
  test.each([1, 3, Infinity])('passes values in order at capacity %d', async (capacity) => {
    const channel = new Channel(capacity)
    const values = [undefined, null, ...Array(100).keys()]
    const { value } = await run(all([receiveSome(channel, 102), sendAll(channel, values)]))
    expect(value[0]).toEqual(values)
  })

  test('makes a sender wait for room, and a dropped one sends nothing', async () => {
    const channel = new Channel(2)
    await run(race([sendAll(channel, [1, 2, 3]), source(5)]))
    expect(channel.drain()).toEqual([1, 2])
    expect([channel.trySend(4), channel.trySend(5), channel.trySend(6)]).toEqual([
      true,
      true,
      false,
    ])
  })

  test('serves waiting receivers in order, ahead of a newcomer', async () => {
    const channel = new Channel()
    function* newcomer() {
      channel.trySend('first')
      channel.trySend('second')
      return yield* race([channel.receive(), source(3, 'nothing')])
    }
    const { value } = await run(all([channel.receive(), channel.receive(), newcomer]))
    expect(value).toEqual(['first', 'second', 'nothing'])
  })

  test('passes on the value that a dropped receive was woken for, also after a close', async () => {
    const channel = new Channel()
    const { value } = await run(
      group(function* (g) {
        const [first, second, third] = [1, 2, 3].map(() => g.spawn(attempt(channel.receive())))
        yield* yieldNow()
        channel.trySend('kept')
        channel.close()
        first.cancel()
        return [yield* second, yield* third]
      }),
    )
    expect(value).toMatchObject(['kept', code('CLOSED')])
  })

  test('keeps a receiver waiting if drain takes its value', async () => {
    const channel = new Channel()
    function* thief() {
      channel.trySend('stolen')
      channel.drain()
      yield* source(2)
      channel.trySend('next')
    }
    expect((await run(all([channel.receive(), thief]))).value[0]).toBe('next')
  })

  test('gives what a closed channel holds, and then throws', async () => {
    const channel = new Channel(1)
    channel.trySend('held')
    function* closer() {
      channel.close()
      channel.close()
    }
    const { value } = await run(all([attempt(channel.send('waiting')), closer]))
    expect(value[0]).toMatchObject(code('CLOSED'))
    expect((await run(channel.receive())).value).toBe('held')
    await expect(run(channel.receive())).rejects.toMatchObject(code('CLOSED'))
    expect(() => channel.trySend('late')).toThrow(/closed/)
  })
})

test('a channel has no limit by default', () => {
  const [channel, values] = [new Channel(), [...Array(100_000).keys()]]
  expect(runTask(sendAll(channel, values)).polls).toBe(1)
  expect(channel.drain()).toEqual(values)
})

test('a channel joins tasks on different executors', async () => {
  const channel = new Channel(1)
  const receiving = runAsync(receiveSome(channel, 4))
  await runAsync(sendAll(channel, [1, 2, 3]))
  await new Promise(setImmediate)
  runTask(channel.send(4))
  expect((await receiving).value).toEqual([1, 2, 3, 4])
})

test('whatever is dropped when, each value that was sent arrives once, in order', async () => {
  const patience = fc.array(fc.array(fc.integer({ min: 1, max: 4 })), { maxLength: 4 })
  const capacities = fc.integer({ min: 1, max: 3 })
  const property = fc.property(capacities, patience, patience, (capacity, senders, receivers) => {
    const channel = new Channel(capacity)
    const [sent, received] = [[], []]
    let next = 0
    function* send() {
      const value = next++
      yield* channel.send(value)
      sent.push(value)
      expect(sent.length - received.length).toBeLessThanOrEqual(capacity)
    }
    function* receive() {
      received.push(yield* channel.receive())
    }
    function* repeat(act, limits) {
      for (const limit of limits) yield* race([source(limit), act])
    }
    const tasks = [
      ...senders.map((s) => repeat(send, s)),
      ...receivers.map((r) => repeat(receive, r)),
    ]
    runTask(all(tasks))
    expect([...received, ...channel.drain()]).toEqual(sent)
    // No room is still set aside for a sender that was dropped.
    runTask(timeout(sendAll(channel, Array(capacity).keys()), { polls: 1 }))
  })
  await fc.assert(property, { seed: 1, numRuns: 500 })
})
