import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { checkout, copyProject, run } from './shell.ts'

/** Packs the checkout, and installs the tarball beside users' tools in a folder outside it. */
export default async function setup({ provide }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'wakepool-integration-')))
  const name = await run(checkout, 'npm', ['pack', '--pack-destination', scratch])
  const tarball = join(scratch, name.split('\n').at(-1))
  const consumer = join(scratch, 'consumer')
  await copyProject('__test__/integration/consumer', consumer, tarball)
  provide('paths', { scratch, tarball, consumer })
  return () => rmSync(scratch, { recursive: true })
}
