import { expect, test } from 'vitest'
import { script } from '../test/pool/helpers'

test.each([4, 7, 16])('no export crashes or panics on seeded nonsense (seed %i)', async (seed) => {
  const source = `process.argv[1] = '${seed}'; await import('./__test__/nonsense.mjs')`
  const { status, stdout, stderr } = await script(source, ['--max-old-space-size=256'], '')
  // A panic that is caught still writes to stderr.
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  const { exported, declared, returned, threw } = JSON.parse(stdout)
  expect(declared).toBe(exported)
  expect(Math.min(returned, threw)).toBeGreaterThan(exported / 2)
})
