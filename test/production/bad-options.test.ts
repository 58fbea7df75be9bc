// A bad option is a TypeError or a RangeError that names the option and the value.

import { describe, expect, test } from 'vitest'
import { withCall } from 'wakepool/testing'
import { actorWays, failureOf, kinds, makePool, without } from './helpers'

async function expectRefusal(act, name, value) {
  const error = await failureOf(act)
  expect(error.name).toBeOneOf(['TypeError', 'RangeError'])
  expect(error.message).toContain(name)
  expect(error.message).toContain(String(value))
  expect(error.message).not.toMatch(/^Unknown option|is not a function$/)
}

/** Tests that `use` refuses each option with each value. */
function refuses(use, options) {
  const cases = Object.entries(options).flatMap(([name, values]) => values.map((it) => [name, it]))
  test.each(cases)('refuses %s: %o', (name, value) =>
    expectRefusal(() => use({ [name]: value }), name, value),
  )
}

describe('a pool', () => {
  refuses(makePool, {
    teardown: [17, true],
    recycle: [17, 'often'],
    threadName: [17],
    argv: ['--fast'],
    trackUnmanagedFds: ['yes'],
  })
})

describe('recycle', () => {
  refuses((recycle) => makePool({ recycle }), {
    calls: [0, -17, 1.5, NaN, 'ten'],
    heapMb: [0, -17, NaN, 'ten'],
  })

  test('refuses an unknown option', () => {
    expect(() => makePool({ recycle: { cals: 1 } })).toThrow(/cals.*calls/)
  })
})

describe.each(kinds)('%s', (_, make) => {
  refuses(make, { context: ['id'], around: [17], main: [17] })

  describe('close', () => {
    refuses((options) => make().close(options), {
      timeout: [-17, NaN, 'soon'],
      cancelQueued: ['yes'],
    })
  })

  describe('stats', () => refuses((options) => make().stats(options), { reset: ['yes'] }))

  describe('room', () => {
    refuses((options) => make({ concurrency: 1, maxQueue: 1 }).room(options), { signal: [17] })
  })

  test('stays open after a close with a bad option', async () => {
    const pool = make()
    await failureOf(() => pool.close({ timeout: -1 }))
    expect(await pool.run('add', [1, 2])).toBe(3)
  })
})

describe.each(without(actorWays, 'task'))('%s', (_, call) => {
  refuses((options) => call(makePool(), 'id', [], options), {
    priority: ['urgent', 17, null],
    key: [true, null, 17n],
  })
})

describe('map', () => {
  const map = (options) => makePool().map('echo', [1], options)
  refuses(map, {
    priority: ['urgent'],
    main: [17],
    args: ['text'],
    key: ['user'],
    transfer: [17],
    ahead: [0, -17, 1.5, NaN, 'ten'],
  })

  test('refuses a key function that gives no key', () =>
    expectRefusal(() => map({ key: () => true }), 'key', true))
})

describe('setup', () => {
  refuses(({ target = 'id', args }) => makePool().setup(target, args), {
    target: [17],
    args: ['text'],
  })
})

describe('withCall', () =>
  refuses((call) => withCall(call, () => {}), { signal: [17], main: [17] }))
