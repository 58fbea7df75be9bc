import { expect, test } from 'vitest'
import { node } from './helpers.js'

test('a reentrant account is overdrawn, unless it checks again or is serial', async () => {
  expect(await node(['examples/actor/main.mjs']).ended).toEqual({
    code: 0,
    errors: '',
    lines: [
      'Reentrant: paid, paid, balance -40',
      'Checking again: paid, refused, balance 30',
      'One call at a time: paid, refused, balance 30',
    ],
  })
})
