import { expect, test, vi } from 'vitest'
import smoke from '../smoke/smoke.cjs'

test('a pool works when it is first loaded under fake timers', async () => {
  vi.useFakeTimers()
  expect(await smoke(await import('wakepool'))).toBe('ok')
})
