const smoke = require('../smoke/smoke.cjs')

test('a pool works under fake timers', async () => {
  const wakepool = require('wakepool')
  jest.useFakeTimers()
  expect(await smoke(wakepool)).toBe('ok')
})

test('a pool works when it is first loaded under fake timers', async () => {
  jest.useFakeTimers()
  jest.resetModules()
  expect(await smoke(require('wakepool'))).toBe('ok')
})
