import { cpSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { currentCall } from 'wakepool'
import { withCall } from 'wakepool/testing'
import { checkout, code, execute, printed, reasonOf, tempFile } from './helpers'

test('withCall returns what its function returns, and throws what it throws', () => {
  const promise = Promise.resolve()
  expect(withCall({}, () => promise)).toBe(promise)
  expect(() => withCall({}, () => JSON.parse('{'))).toThrow(SyntaxError)
})

test('currentCall has the context and the pool', () => {
  const [context, pool] = [{ id: 1 }, { run() {} }]
  const call = withCall({ context, pool }, currentCall)
  expect([call.context, call.cancelled, call.signal.aborted]).toEqual([context, false, false])
  expect(call.pool).toBe(pool)
})

test('the signal cancels the call', () => {
  const controller = new AbortController()
  const call = withCall({ signal: controller.signal }, currentCall)
  expect(call.cancelled).toBe(false)
  controller.abort('enough')
  expect([call.cancelled, call.signal.reason]).toEqual([true, 'enough'])
})

test('main and mainSync run the functions given', async () => {
  const functions = {
    double: (n) => 2 * n,
    later: async () => 'later',
    fail: () => JSON.parse('{'),
  }
  const { main, mainSync } = withCall({ main: functions }, currentCall)
  expect([mainSync('double', [1]), await main('double', [2]), await main('later')]).toEqual([
    2,
    4,
    'later',
  ])
  expect(await reasonOf(main('fail'))).toBeInstanceOf(SyntaxError)
  expect(await reasonOf(main('missing'))).toMatchObject(code('NO_EXPORT'))
})

test('the call before is current again afterwards, even after a throw', () => {
  const seen = withCall({ context: 'outer' }, () => {
    expect(() => withCall({ context: 'thrown' }, () => JSON.parse('{'))).toThrow()
    return [withCall({ context: 'inner' }, currentCall).context, currentCall().context]
  })
  expect([...seen, currentCall().context]).toEqual(['inner', 'outer', undefined])
})

test('withCall needs no fake timers to be installed', async () => {
  const main = tempFile(
    'main.mjs',
    `import { currentCall } from 'wakepool'
    import { withCall } from 'wakepool/testing'
    console.log(withCall({ context: 'alone' }, currentCall).context)`,
  )
  for (const part of ['package.json', 'dist', 'native']) {
    cpSync(join(checkout, part), join(dirname(main), 'node_modules/wakepool', part), {
      recursive: true,
    })
  }
  const env = { ...process.env, NODE_PATH: '' }
  expect(await execute([process.execPath, main], { env })).toEqual(printed('alone\n'))
})
