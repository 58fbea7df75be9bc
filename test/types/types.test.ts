import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))

test('results are inferred, and wrong names and arguments do not compile', () => {
  const args = [path('../../node_modules/typescript/bin/tsc'), '-p', path('.')]
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8' })
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' })
})
