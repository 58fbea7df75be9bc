import { jest } from '@jest/globals'
import smoke from '../smoke/smoke.cjs'

test('a pool works when it is first loaded under fake timers', async () => {
  jest.useFakeTimers()
  expect(await smoke(await import('wakepool'))).toBe('ok')
})
