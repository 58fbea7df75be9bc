const smoke = require('../smoke/smoke.cjs')

test('a pool works', async () => {
  expect(await smoke(require('wakepool'))).toBe('ok')
})

test('two copies of the JavaScript work over one addon', async () => {
  const first = require('wakepool')
  jest.resetModules()
  const second = require('wakepool')
  expect(second.ThreadPool).not.toBe(first.ThreadPool)
  expect(await Promise.all([smoke(first), smoke(second)])).toEqual(['ok', 'ok'])
})

test('results are made in the realm of the test', async () => {
  const pool = new (require('wakepool').ThreadPool)(1)
  const value = { list: [1], map: new Map([[1, {}]]), date: new Date(0), bytes: Uint8Array.of(1) }
  expect(await pool.run((each) => each, [value])).toStrictEqual(value)
  expect(() => pool.runSync(() => BigInt(0.5))).toThrow(RangeError)
  await pool.close()
})
