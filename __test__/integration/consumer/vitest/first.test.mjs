import { expect, test } from 'vitest'
import * as wakepool from 'wakepool'
import smoke from '../smoke/smoke.cjs'

test('a pool works', async () => {
  expect(await smoke(wakepool, new URL('../smoke/work.mjs', import.meta.url))).toBe('ok')
})
