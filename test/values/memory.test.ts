import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const script = fileURLToPath(new URL('./memory.mjs', import.meta.url))
const measure = (...args) =>
  JSON.parse(execFileSync(process.execPath, ['--expose-gc', script, ...args], { timeout: 180_000 }))

test('ever longer blocking calls leave no scratch buffers behind', () => {
  expect(measure('scratch')).toBeLessThan(30)
})

test.each([
  ['a', '40'],
  ['ж', '40'],
  ['a', '200'],
])('a kept string of %s, %s long, keeps none of its neighbours', (unit, length) => {
  const ratio = measure('string', unit, length)
  expect(ratio).toBeGreaterThan(0)
  expect(ratio).toBeLessThan(3)
})
