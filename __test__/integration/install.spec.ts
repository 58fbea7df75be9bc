import fs from 'node:fs'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest'
import { parseTriple } from '@napi-rs/cli'
import { filesOf, manifestOf, startRegistry } from './registry.ts'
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

const bin = (name: string) => join(consumer, 'node_modules', '.bin', name)

async function expectCleanLints(path: string) {
  expect(await run(consumer, bin('publint'), ['run', '--strict', path])).toContain('All good')
  expect(await run(consumer, bin('attw'), [path])).toContain('No problems found')
}

const installed = (folder: string) =>
  fs.globSync(['[!@]*', '@*/*'], { cwd: join(folder, 'node_modules') }).sort()

describe('the tarball from npm pack', () => {
  let folder: string
  beforeAll(async () => {
    folder = project('from tarball #1')
    await run(folder, 'npm', ['install', '--ignore-scripts', '--offline', tarball])
  })

  test('works by import and by require, under a path with spaces and #', () => expectToWork(folder))

  test('asks no registry for a platform package', async () => {
    expect(await manifestOf(tarball)).not.toHaveProperty('optionalDependencies')
    expect(installed(folder)).toEqual(['wakepool'])
  })

  test("cannot be published, as it holds only this machine's binary", async () => {
    const { flags, close } = await startRegistry(bin('verdaccio'), join(scratch, 'empty-registry'))
    onTestFinished(close)
    await expect(run(scratch, 'npm', ['publish', tarball, ...flags])).rejects.toThrow('EPRIVATE')
  })

  test('holds the docs', async () => {
    const docs = fs.globSync('docs/*', { cwd: checkout })
    expect(await filesOf(tarball)).toEqual(expect.arrayContaining(['README.md', ...docs]))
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
  const packageOf = (platform) => `@wakepool/binding-${platform}`
  const packRelease = (from) => run(checkout, 'node', ['scripts/pack-release.mjs', from, out])
  const publish = (from) => run(checkout, 'bash', ['scripts/publish.sh', from, ...registry.flags])
  let registry: Awaited<ReturnType<typeof startRegistry>>
  let published: string

  beforeAll(async () => {
    // The other targets get stand-ins, which fail to load if npm picks one.
    fs.mkdirSync(binaries)
    for (const each of platforms) fs.writeFileSync(join(binaries, `wakepool.${each}.node`), each)
    fs.copyFileSync(join(checkout, binary), join(binaries, `wakepool.${hostPlatform}.node`))
    await packRelease(binaries)
    registry = await startRegistry(bin('verdaccio'), join(scratch, 'registry'))
    return registry.close
  })
  beforeAll(async () => void (published = await publish(out)))

  async function install(name: string, flags: string[]) {
    const folder = project(name)
    await run(folder, 'npm', [
      'install',
      'wakepool',
      '--ignore-scripts',
      ...registry.flags,
      ...flags,
    ])
    return folder
  }

  test('is refused unless all eight binaries are there', async () => {
    expect(platforms).toHaveLength(8)
    const seven = join(scratch, 'seven')
    fs.cpSync(binaries, seven, { recursive: true })
    fs.rmSync(join(seven, 'wakepool.win32-arm64-msvc.node'))
    await expect(packRelease(seven)).rejects.toThrow('Missing: wakepool.win32-arm64-msvc.node\n')
  })

  test('publishes the root package last, and nothing when it is run again', async () => {
    const names = [...platforms.map(packageOf).sort(), 'wakepool']
    expect(published.split('\n')).toEqual(names.map((name) => `+ ${name}@${version}`))
    expect(await publish(out)).toBe('')
  })

  test('has a root package with no binary and no script, and otherwise the same files', async () => {
    const local = (await filesOf(tarball)).filter((path) => !path.endsWith('.node'))
    expect((await filesOf(root)).sort()).toEqual(local.sort())
    expect(await manifestOf(root)).not.toHaveProperty('scripts')
  })

  test('passes publint and attw', () => expectCleanLints(root))

  test('installs with one platform package, and works by import and by require', async () => {
    const folder = await install('from-registry', [])
    expect(installed(folder)).toEqual([packageOf(hostPlatform), 'wakepool'])
    await expectToWork(folder)
  })

  test("has its binary shipped by the bundlers' plugin", async () => {
    const folder = await install('with-plugin', [])
    for (const [from, name] of [
      [checkout, 'unplugin'],
      [checkout, 'rolldown'],
      [consumer, 'esbuild'],
    ]) {
      fs.symlinkSync(join(from, 'node_modules', name), join(folder, 'node_modules', name))
    }
    const shipped = join(scratch, 'shipped-release')
    const build = `require('esbuild').build({
      entryPoints: ['bundled.mjs'], outfile: process.argv[1], bundle: true, platform: 'node',
      format: 'esm', plugins: [require('wakepool/plugin').wakepool.esbuild()],
    })`
    await run(folder, 'node', ['-e', build, join(shipped, 'main.mjs')])
    expect(await run(shipped, 'node', ['main.mjs'])).toBe('ok')
  })

  test.each(platforms)('gives %s its own binary', async (platform) => {
    const [os, cpu, abi] = platform.split('-')
    const libc = abi === 'musl' ? 'musl' : 'glibc'
    const folder = await install(platform, ['--os', os, '--cpu', cpu, '--libc', libc])
    expect(installed(folder)).toEqual([packageOf(platform), 'wakepool'])
    const path = await run(folder, 'node', ['-p', `require.resolve('${packageOf(platform)}')`])
    expect(
      fs.readFileSync(path).equals(fs.readFileSync(join(binaries, `wakepool.${platform}.node`))),
    ).toBe(true)
  })

  test('says what to do if optional packages were left out', async () => {
    const folder = await install('no-optional', ['--omit=optional'])
    await expect(run(folder, 'node', ['require.cjs'])).rejects.toThrow('without omitting them')
  })
})
