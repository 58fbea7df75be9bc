import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, inject, test } from 'vitest'
import { checkout, run } from './shell.ts'

const { consumer } = inject('paths')
const folder = join(consumer, 'types')
for (const name of ['uses.mts', 'uses.cts'])
  copyFileSync(join(folder, 'uses.ts'), join(folder, name))

// Node's types must be found by the name `node`, so each version gets a root of its own.
for (const types of ['node', 'node-newest']) {
  mkdirSync(join(folder, types))
  symlinkSync(join(consumer, 'node_modules', '@types', types), join(folder, types, 'node'))
}

describe.each([
  ['TypeScript 5', consumer],
  ["the checkout's TypeScript", checkout],
])('with %s and no skipLibCheck, the declarations check', (_, home) => {
  test.each([
    ['node16', 'node16', 'node'],
    ['nodenext', 'nodenext', 'node'],
    ['bundler', 'esnext', 'node'],
    ['nodenext', 'nodenext', 'node-newest'],
  ])('under %s resolution, module %s and @types/%s', async (moduleResolution, module, types) => {
    const compilerOptions = {
      module,
      moduleResolution,
      target: 'es2022',
      lib: ['es2022'],
      typeRoots: [types],
      types: ['node'],
      strict: true,
      exactOptionalPropertyTypes: true,
      noEmit: true,
    }
    const config = { compilerOptions, files: ['uses.mts', 'uses.cts'] }
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config))
    expect(await run(folder, join(home, 'node_modules', '.bin', 'tsc'), [])).toBe('')
  })
})
