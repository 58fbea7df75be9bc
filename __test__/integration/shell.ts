import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { cpSync } from 'node:fs'
import { createServer } from 'node:net'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const checkout = fileURLToPath(new URL('../..', import.meta.url))

/** A user's shell has none of what `npm run` and vitest add. */
const userEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(config_(local_)?prefix|package|lifecycle|command)|VITEST|NODE_ENV|NODE_PATH)/.test(
        name,
      ),
  ),
)

/** Gives the command's standard output, or throws with all that it printed. */
export async function run(cwd: string, command: string, args: string[], env = {}) {
  try {
    const options = { cwd, env: { ...userEnv, ...env }, timeout: 540_000 }
    return (await promisify(execFile)(command, args, options)).stdout.trim()
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`)
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

export function copy(from: string, to: string) {
  const filter = (path: string) => basename(path) !== 'node_modules'
  cpSync(join(checkout, from), to, { recursive: true, filter })
}

/** Copies a project out of the checkout, and installs its locked packages and `tarball`. */
export async function copyProject(from: string, to: string, tarball: string) {
  copy(from, to)
  await run(to, 'npm', ['install', '--ignore-scripts', '--prefer-offline', tarball])
}
