// Gets a clone ready: installs the dependencies if need be, and builds in release mode.
// It runs before they are installed, so it imports only Node's own modules.

import { spawnSync } from 'node:child_process'
import { existsSync, lstatSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))

function stop(reason) {
  console.error(reason)
  process.exit(1)
}

// Through a shell, since npm is a batch file on Windows. Standard output is left to what runs next.
const succeeds = (command, stdio = ['ignore', 2, 2]) =>
  spawnSync(command, { shell: true, stdio }).status === 0

const packagesIn = (lock) => (existsSync(lock) ? JSON.parse(readFileSync(lock)).packages : {})

function dependenciesAreCurrent() {
  const installed = packagesIn('node_modules/.package-lock.json')
  return Object.entries(packagesIn('package-lock.json')).every(([path, { version, optional }]) =>
    path in installed ? installed[path].version === version && existsSync(path) : !path || optional,
  )
}

if (!succeeds('cargo --version', 'ignore')) {
  stop('Building wakepool needs Rust, and `cargo` did not run. Install it from https://rustup.rs.')
}

if (!dependenciesAreCurrent()) {
  if (lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink()) {
    console.error('node_modules differs from package-lock.json. It is a link, so it is left alone.')
  } else if (!succeeds('npm ci --include=dev --no-audit --no-fund')) {
    stop('The dependencies did not install. See the output above.')
  }
}

if (!succeeds('npm run --silent build')) stop('The build failed. See the output above.')
