// ts-node needs the compiler's JavaScript API, so it has a project with TypeScript 6.

import { join } from 'node:path'
import { beforeAll, expect, inject, test } from 'vitest'
import { copyProject, run } from './shell.ts'

const { scratch, tarball } = inject('paths')
const project = join(scratch, 'ts-node')

beforeAll(() => copyProject('__test__/integration/ts-node', project, tarball))

test.each(['with-enum.ts', 'without-extension.ts'])(
  'node -r ts-node/register loads %s in a pool and an actor',
  async (module) => {
    const output = await run(project, 'node', ['-r', 'ts-node/register', 'main.cjs', module])
    expect(output).toBe('1 1 1 1')
  },
)
