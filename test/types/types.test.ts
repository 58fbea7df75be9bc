import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))

const tsc = [path('../../node_modules/typescript/bin/tsc'), '-p', '.']
const { stdout } = spawnSync(process.execPath, tsc, { cwd: path('.'), encoding: 'utf8' })
const errors = stdout.split(/^(?=\S)/m).filter(Boolean)

const mistakes = readFileSync(path('mistakes.ts'), 'utf8')
  .split('\n')
  .map((text, index) => [...text.split(' // '), `mistakes.ts(${index + 1},`])
  .filter((parts) => parts.length === 3)

test('results are inferred, and nothing fails to compile but the mistakes', () => {
  expect(mistakes).not.toEqual([])
  const others = errors.filter((error) => !mistakes.some(([, , place]) => error.startsWith(place)))
  expect(others).toEqual([])
})

test.each(mistakes)('%s gives one short error, with: %s', (_, words, place) => {
  const found = errors.filter((error) => error.startsWith(place))
  expect(found).toEqual([expect.stringContaining(words)])
  expect(found[0]).not.toContain('overload')
  expect(found[0].length).toBeLessThan(330)
})
