// Writes the `node_modules` that a bundle needs beside it.

import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { WorkerModules } from './modules.js'
import { MODULES } from './rewrite.js'

const PACKAGE = join(__dirname, '..')

/** Writes the package {@link MODULES} under `folder`. */
export function writeModules(folder: string, files: WorkerModules['files']): void {
  const manifest = `${JSON.stringify({ name: MODULES, version: '0.0.0', private: true })}\n`
  for (const [name, content] of new Map(files).set('package.json', manifest)) {
    const path = join(folder, 'node_modules', MODULES, name)
    // A needless write would set off watchers, and could be read half done.
    if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) continue
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
  }
}

/** Copies wakepool under `folder`, with the binary of each platform that is installed. */
export function copyPackage(folder: string): void {
  const target = join(folder, 'node_modules', 'wakepool')
  // The bundle may be written into the project itself.
  if (existsSync(target) && realpathSync(target) === realpathSync(PACKAGE)) return
  const options = {
    recursive: true,
    dereference: true,
    filter: (path: string) => !/\.d\.m?ts$/.test(path),
  }
  for (const name of ['package.json', 'LICENSE', 'dist', 'native']) {
    cpSync(join(PACKAGE, name), join(target, name), options)
  }
  const { optionalDependencies } = JSON.parse(readFileSync(join(PACKAGE, 'package.json'), 'utf8'))
  for (const name of Object.keys(optionalDependencies ?? {})) {
    const installed = require.resolve
      .paths(name)!
      .map((each) => join(each, name))
      .find(existsSync)
    if (installed !== undefined) cpSync(installed, join(folder, 'node_modules', name), options)
  }
}
