import { copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { run } from './shell.ts'

const { consumer } = inject('paths')
const folder = join(consumer, 'types')
for (const name of ['uses.mts', 'uses.cts'])
  copyFileSync(join(folder, 'uses.ts'), join(folder, name))

test.each([
  ['node16', 'node16'],
  ['nodenext', 'nodenext'],
  ['bundler', 'esnext'],
])('the declarations check under %s resolution and module %s', async (moduleResolution, module) => {
  const compilerOptions = {
    module,
    moduleResolution,
    target: 'es2022',
    lib: ['es2022'],
    types: ['node'],
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
  }
  const config = { compilerOptions, files: ['uses.mts', 'uses.cts'] }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config))
  expect(await run(folder, join(consumer, 'node_modules', '.bin', 'tsc'), [])).toBe('')
})
