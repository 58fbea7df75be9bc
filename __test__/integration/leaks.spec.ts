import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { run } from './shell.ts'

const { consumer } = inject('paths')
const jest = [join(consumer, 'node_modules/jest/bin/jest.js'), '--config=leaks/jest.config.cjs']

test.each(['--detectLeaks', '--detectOpenHandles'])(
  'Jest %s finds nothing in files that close what they use',
  async (flag) => {
    const report = await run(consumer, 'node', [...jest, '--json', '--no-cache', '-i', flag])
    expect(JSON.parse(report)).toMatchObject({ success: true, numPassedTests: 3, openHandles: [] })
  },
)
