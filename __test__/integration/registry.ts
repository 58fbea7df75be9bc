import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { freePort, run } from './shell.ts'

export async function manifestOf(tarball: string) {
  return JSON.parse(await run('.', 'tar', ['-xzOf', tarball, 'package/package.json']))
}

export async function filesOf(tarball: string) {
  const listing = await run('.', 'tar', ['-tzf', tarball])
  return listing.split('\n').map((path) => path.replace('package/', ''))
}

/**
 * Starts an empty Verdaccio on loopback, which passes nothing on to any other registry.
 * `flags` point npm at it alone, and away from the user's own settings and logins.
 */
export async function startRegistry(verdaccio: string, folder: string) {
  const host = `127.0.0.1:${await freePort()}`
  const [config, npmrc] = [join(folder, 'config.yaml'), join(folder, 'npmrc')]
  const packages = { '**': { access: '$all', publish: '$all' } }
  mkdirSync(folder)
  writeFileSync(config, JSON.stringify({ storage: 'storage', packages, web: { enable: false } }))
  // npm will not publish without a token, though this registry asks for none.
  writeFileSync(npmrc, `//${host}/:_authToken=none\n`)

  const server = spawn('node', [verdaccio, '--config', config, '--listen', host], {
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  })
  const ended = once(server, 'exit').then(() => Promise.reject(new Error('Verdaccio ended')))
  await Promise.race([once(server, 'message'), ended])

  const url = `http://${host}/`
  const settings = {
    registry: url,
    '@wakepool:registry': url,
    userconfig: npmrc,
    cache: join(folder, 'cache'),
  }
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`)
  return { flags, close: () => void server.kill() }
}
