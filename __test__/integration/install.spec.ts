import fs from 'node:fs'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest'
import { parseTriple } from '@napi-rs/cli'
import { filesOf, manifestOf, serve } from './registry.ts'
import { checkout, copy, run } from './shell.ts'

const { scratch, tarball, consumer } = inject('paths')
const binary = (await filesOf(tarball)).find((path) => path.endsWith('.node'))!
const hostPlatform = binary.split('.')[1]

/** An empty project with the smoke tests in it. */
function project(name: string) {
  const folder = join(scratch, name)
  copy('__test__/integration/consumer/smoke', folder)
  fs.writeFileSync(join(folder, 'package.json'), '{}')
  return folder
}

async function expectToWork(folder: string) {
  for (const script of ['import.mjs', 'require.cjs']) {
    expect(await run(folder, 'node', [script])).toBe('ok')
  }
}

async function expectCleanLints(path: string) {
  const bin = (name: string) => join(consumer, 'node_modules', '.bin', name)
  expect(await run(consumer, bin('publint'), ['run', '--strict', path])).toContain('All good')
  expect(await run(consumer, bin('attw'), [path])).toContain('No problems found')
}

const installed = (folder: string) =>
  fs.readdirSync(join(folder, 'node_modules')).filter((name) => !name.startsWith('.'))

describe('the tarball from npm pack', () => {
  let folder: string
  let registry: Awaited<ReturnType<typeof serve>>
  beforeAll(async () => {
    folder = project('from tarball #1')
    registry = await serve([])
    await run(folder, 'npm', ['install', '--ignore-scripts', '--registry', registry.url, tarball])
    return () => registry.close()
  })

  test('works by import and by require, under a path with spaces and #', () => expectToWork(folder))

  test('asks no registry for a platform package', () => {
    expect(registry.requests.filter((name) => name.startsWith('wakepool'))).toEqual([])
    expect(installed(folder)).toEqual(['wakepool'])
  })

  test('has no install script', async () => {
    const { scripts } = await manifestOf(tarball)
    expect(Object.keys(scripts).filter((name) => name.endsWith('install'))).toEqual([])
  })

  test('passes publint and attw', () => expectCleanLints(tarball))

  test.each([
    ['platform', 'aix', `aix-${process.arch}`],
    ['arch', 'mips', `${process.platform}-mips`],
  ])('names an unsupported %s and says how to build', async (key, value, named) => {
    const pretend = `Object.defineProperty(process, '${key}', { value: '${value}' })`
    for (const load of ["require('wakepool')", "import('wakepool')"]) {
      await expect(run(folder, 'node', ['-e', `${pretend}; ${load}`])).rejects.toThrow(
        new RegExp(`Error: wakepool could not load its binary for ${named}\\b.*install Rust`),
      )
    }
  })
})

describe('the git URL', async () => {
  const commit = await run(checkout, 'git', ['rev-parse', 'HEAD'])
  const url = `git+${pathToFileURL(checkout).href.slice(0, -1)}#${commit}`
  const install = ['install', '--allow-git=all', '--prefer-offline', url]

  test('builds from source, and works by import and by require', async () => {
    const folder = project('from-git')
    await run(folder, 'npm', install)
    await expectToWork(folder)
    expect(installed(folder)).toEqual(['wakepool'])
  })

  test('says so if cargo is missing', async () => {
    const PATH = process.env
      .PATH!.split(delimiter)
      .filter((folder) => !fs.existsSync(join(folder, 'cargo')))
      .join(delimiter)
    await expect(run(project('no-cargo'), 'npm', install, { PATH })).rejects.toThrow(
      'Building wakepool needs Rust, and `cargo` did not run',
    )
  })
})

describe('a release', async () => {
  const { version, napi } = await manifestOf(tarball)
  const platforms = napi.targets.map((target) => parseTriple(target).platformArchABI)
  const [binaries, out] = [join(scratch, 'binaries'), join(scratch, 'release')]
  const root = join(out, `wakepool-${version}.tgz`)
  const tarballOf = (platform) => join(out, 'platforms', `wakepool-${platform}-${version}.tgz`)
  const packRelease = (from) => run(checkout, 'node', ['scripts/pack-release.mjs', from, out])
  let registry: Awaited<ReturnType<typeof serve>>

  beforeAll(async () => {
    // The other targets get stand-ins, which fail to load if npm picks one.
    fs.mkdirSync(binaries)
    for (const each of platforms) fs.writeFileSync(join(binaries, `wakepool.${each}.node`), each)
    fs.copyFileSync(join(checkout, binary), join(binaries, `wakepool.${hostPlatform}.node`))
    await packRelease(binaries)
    registry = await serve([root, ...platforms.map(tarballOf)])
  })
  afterAll(() => void registry.close())

  async function install(name: string, flags: string[]) {
    const folder = project(name)
    const source = ['--registry', registry.url, '--cache', join(scratch, 'release-cache')]
    await run(folder, 'npm', ['install', 'wakepool', ...source, ...flags])
    return folder
  }

  test('is refused unless all eight binaries are there', async () => {
    expect(platforms).toHaveLength(8)
    const seven = join(scratch, 'seven')
    fs.cpSync(binaries, seven, { recursive: true })
    fs.rmSync(join(seven, 'wakepool.win32-arm64-msvc.node'))
    await expect(packRelease(seven)).rejects.toThrow('Missing: wakepool.win32-arm64-msvc.node\n')
  })

  test('has a root package with no binary and no script, and otherwise the same files', async () => {
    const local = (await filesOf(tarball)).filter((path) => !path.endsWith('.node'))
    expect((await filesOf(root)).sort()).toEqual(local.sort())
    expect(await manifestOf(root)).not.toHaveProperty('scripts')
  })

  test('passes publint and attw', () => expectCleanLints(root))

  test('installs with one platform package, and works by import and by require', async () => {
    const folder = await install('from-registry', [])
    expect(installed(folder)).toEqual(['wakepool', `wakepool-${hostPlatform}`])
    await expectToWork(folder)
  })

  test.each(platforms)('gives %s its own binary', async (platform) => {
    const [os, cpu, abi] = platform.split('-')
    const libc = abi === 'musl' ? 'musl' : 'glibc'
    const folder = await install(platform, ['--os', os, '--cpu', cpu, '--libc', libc])
    expect(installed(folder)).toEqual(['wakepool', `wakepool-${platform}`])
    const path = await run(folder, 'node', ['-p', `require.resolve('wakepool-${platform}')`])
    expect(
      fs.readFileSync(path).equals(fs.readFileSync(join(binaries, `wakepool.${platform}.node`))),
    ).toBe(true)
  })

  test('says what to do if optional packages were left out', async () => {
    const folder = await install('no-optional', ['--omit=optional'])
    await expect(run(folder, 'node', ['require.cjs'])).rejects.toThrow('without omitting them')
  })
})
