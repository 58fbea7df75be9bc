// The `main` option of a pool or an actor.

import { describe, expect, test } from 'vitest'
import { actorWays, code, everyWay, kinds, makeActor, makePool, reasonOf } from './helpers'

const main = { who: () => 'the pool', double: (n) => 2 * n }

describe.each(['askMain', 'askMainSync'])('%s', (target) => {
  test.each(everyWay)("reaches the pool's functions from %s", async (_, call) => {
    expect(await call(makePool({ main }), target, ['double', [21]])).toBe(42)
  })

  test.each(actorWays)("reaches the actor's functions from %s", async (_, call) => {
    expect(await call(makeActor({ main }), target, ['double', [21]])).toBe(42)
  })
})

test.each(kinds)("a call's own main goes before that of %s", async (_, make) => {
  const [pool, own] = [make({ main }), { main: { who: () => 'the call' } }]
  expect(await pool.run('askMain', ['who'], own)).toBe('the call')
  expect(await pool.run('askMain', ['double', [1]], own)).toBe(2)
  expect(await pool.run('askMain', ['who'])).toBe('the pool')
})

test.each(['missing', 'toString'])('the name %s is not found', async (name) => {
  const error = await reasonOf(makePool({ main }).run('askMain', [name]))
  expect(error).toMatchObject({ ...code('NO_EXPORT'), message: expect.stringContaining('double') })
})
