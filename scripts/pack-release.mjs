// Packs a release, and publishes nothing: node scripts/pack-release.mjs BINARIES OUT
//
// BINARIES holds one `.node` file for each target. The checkout must be built.
// Writes the root package's tarball to OUT, and one for each target to OUT/platforms.
//
// Only the released root package depends on the platform packages. The checkout's package.json
// does not, so no install from source asks a registry for those names.

import { execSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { NapiCli, parseTriple } from '@napi-rs/cli'

const checkout = fileURLToPath(new URL('..', import.meta.url))
const manifest = readManifest(checkout)
// The checkout is private, so that `npm publish` there cannot release one machine's binary.
for (const field of ['private', 'scripts', 'devDependencies']) delete manifest[field]
const platforms = manifest.napi.targets.map((target) => parseTriple(target).platformArchABI)
const binaryOf = (platform) => `${manifest.napi.binaryName}.${platform}.node`

function readManifest(folder) {
  return JSON.parse(fs.readFileSync(join(folder, 'package.json'), 'utf8'))
}

function writeManifest(folder, content) {
  fs.writeFileSync(join(folder, 'package.json'), `${JSON.stringify(content, null, 2)}\n`)
}

function pack(folder, destination) {
  fs.copyFileSync(join(checkout, 'LICENSE'), join(folder, 'LICENSE'))
  fs.mkdirSync(destination, { recursive: true })
  const env = { ...process.env, npm_config_pack_destination: resolve(destination) }
  execSync('npm pack --loglevel=error', { cwd: folder, env, stdio: 'inherit' })
}

function fail(message) {
  console.error(message)
  process.exit(1)
}

const [binaries, out] = process.argv.slice(2)
if (out === undefined) fail('Usage: node scripts/pack-release.mjs BINARIES OUT')
const missing = platforms
  .map(binaryOf)
  .filter((name) => !fs.statSync(join(binaries, name), { throwIfNoEntry: false })?.size)
if (missing.length > 0) fail(`A release needs every binary. Missing: ${missing.join(', ')}`)

const stage = fs.mkdtempSync(join(tmpdir(), 'wakepool-release-'))
try {
  writeManifest(stage, manifest)
  await new NapiCli().createNpmDirs({ cwd: stage })
  const optionalDependencies = {}
  for (const platform of platforms) {
    const folder = join(stage, 'npm', platform)
    fs.copyFileSync(join(binaries, binaryOf(platform)), join(folder, binaryOf(platform)))
    pack(folder, join(out, 'platforms'))
    optionalDependencies[readManifest(folder).name] = manifest.version
  }

  const filter = (path) => !path.endsWith('.node')
  const readmes = fs.readdirSync(checkout).filter((name) => name.startsWith('README'))
  for (const name of ['dist', 'docs', 'native', 'plugin', ...readmes]) {
    fs.cpSync(join(checkout, name), join(stage, name), { recursive: true, filter })
  }
  writeManifest(stage, { ...manifest, optionalDependencies })
  pack(stage, out)
} finally {
  fs.rmSync(stage, { recursive: true })
}
