import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, inject, test } from 'vitest'
import { copy, run } from './shell.ts'

const { consumer } = inject('paths')
const node = (args: string[], cwd = consumer) => run(cwd, 'node', args)
const bin = (name: string) => join(consumer, 'node_modules', '.bin', name)
const smoke = join(consumer, 'smoke')

async function passedTests(args: string[]) {
  const report = join(consumer, 'report.json')
  await node([...args, `--outputFile=${report}`])
  const { success, numPassedTests } = JSON.parse(readFileSync(report, 'utf8'))
  return success && numPassedTests
}

describe.each(['--runInBand', '--workerThreads'])('Jest %s', (how) => {
  const jest = [bin('jest'), '--config', 'jest/jest.config.cjs', '--json', '--no-cache', how]
  if (how === '--workerThreads') jest.push('--maxWorkers=2')

  test('runs two CommonJS test files', async () => {
    expect(await passedTests([...jest, 'test.cjs'])).toBe(5)
  })

  test('runs two ES module test files', async () => {
    expect(await passedTests(['--experimental-vm-modules', ...jest, 'test.mjs'])).toBe(2)
  })
})

test.each(['threads', 'forks', 'vmThreads'])('vitest runs two test files in %s', async (pool) => {
  const options = ['--dir=vitest', `--pool=${pool}`, '--reporter=json', '--testTimeout=60000']
  expect(await passedTests([bin('vitest'), 'run', ...options])).toBe(2)
})

describe('TypeScript modules run', () => {
  test.each(['main.ts', 'commonjs.cts'])('under tsx: %s', async (file) => {
    expect(await node([bin('tsx'), `typescript/${file}`])).toBe('ok')
  })

  test('under node --import tsx', async () => {
    expect(await node(['--import', 'tsx', 'typescript/main.ts'])).toBe('ok')
  })

  test("by Node's own type stripping", async () => {
    expect(await node(['typescript/main.ts'])).toBe('ok')
  })
})

test.each([
  ['cjs', 'require.cjs', []],
  ['esm', 'bundled.mjs', []],
  ['esm', 'bundled.mjs', ['--minify']],
  ['esm', 'bundled.mjs', ['--keep-names']],
])(
  'an esbuild bundle with the package external runs as %s: %s %j',
  async (format, entry, flags) => {
    const outfile = `bundle.${entry.split('.')[1]}`
    const options = ['--bundle', '--platform=node', '--external:wakepool', `--format=${format}`]
    await run(smoke, bin('esbuild'), [entry, ...options, ...flags, `--outfile=${outfile}`])
    expect(await node([outfile], smoke)).toBe('ok')
  },
)

describe('a script on the command line runs', () => {
  const commonjs = "require('./smoke.cjs')(require('wakepool')).then(console.log)"
  const module = "import './import.mjs'"

  test.each([
    [['-e', commonjs]],
    [['--input-type=commonjs', '-e', commonjs]],
    [['--input-type=module', '-e', module]],
    [['--input-type', 'module', '--eval', module]],
  ])('with %j', async (args) => {
    expect(await node(args, smoke)).toBe('ok')
  })
})

test('a module under a path with spaces, # and % loads by path and by URL', async () => {
  const folder = join(consumer, 'a folder #1 %20 é')
  copy('__test__/integration/consumer/smoke', folder)
  expect(await node(['require.cjs'], folder)).toBe('ok')
  expect(await node(['import.mjs'], folder)).toBe('ok')
})
