// What a user is told when the package, or a pool's module, cannot be loaded.

import { execFile } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { ThreadPool } from 'wakepool'

const checkout = join(import.meta.dirname, '..')

async function node(args: string[], cwd = checkout) {
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, timeout: 60_000 })
  return stdout
}

const printError = (source: string) => [
  '-e',
  `(async () => { ${source} })().catch((error) => console.log(error.message))`,
]

test.each([
  [['--no-addons'], 'without --no-addons'],
  [['--permission', '--allow-fs-read=*'], 'with --allow-addons'],
  [['--permission', '--allow-fs-read=*', '--allow-addons', '--no-addons'], 'without --no-addons'],
])('under %j, the error names the flag', async (flags, mend) => {
  const message = await node([...flags, ...printError("await import('wakepool')")])
  expect(message).toContain(mend)
  expect(message).not.toContain(process.arch)
})

test("without the worker's script, a call's error names it and gives the mend", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'wakepool-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const name of ['dist', 'native', 'package.json']) {
    cpSync(join(checkout, name), join(folder, name), { recursive: true })
  }
  rmSync(join(folder, 'dist', 'wakepool-worker.js'))
  const call = "await new (require('wakepool').ThreadPool)(1).run(() => 1)"
  expect(await node(printError(call), folder)).toMatch(
    /wakepool-worker\.js is missing\. If wakepool was bundled, add wakepool's plugin/,
  )
})

test('a module that does not exist is told from one that lacks a dependency', async () => {
  const messageOf = async (module: URL) => {
    await using pool = new ThreadPool({ module, threads: 1 })
    const error = await pool.run('anything').catch((reason) => reason)
    expect(error.code).toBe('ERR_WAKEPOOL_LOAD')
    return error.message
  }
  expect(await messageOf(new URL('absent.mjs', import.meta.url))).toMatch(
    /That file does not exist.*If the app was bundled/,
  )
  expect(await messageOf(new URL('lacks-dependency.mjs', import.meta.url))).not.toContain('bundled')
})
