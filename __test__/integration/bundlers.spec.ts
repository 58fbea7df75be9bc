// Each app is built as docs/bundlers.md says, and its output alone is run in another folder.

import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest'
import { checkout, copy, copyProject, freePort, run } from './shell.ts'

const { scratch, tarball } = inject('paths')
const APP = '__test__/integration/bundled'
const RESULT = '<h1>Hi</h1> owner rested'
const app = join(scratch, 'bundled app')
const env = {
  PATH: join(app, 'node_modules', '.bin') + delimiter + process.env.PATH,
  NEXT_TELEMETRY_DISABLED: '1',
}

beforeAll(async () => {
  await copyProject(APP, app, tarball)
  const page = fs.readFileSync(join(checkout, 'docs/bundlers.md'), 'utf8')
  for (const [, text, name] of page.matchAll(/^```\w+\n((?:\/\/|#) (\S+)\n[^]*?)^```/gm)) {
    fs.writeFileSync(join(app, name), text)
  }
})

/** Changes the app's sources for one test. */
function edit(name: string, change: (text: string) => string) {
  const path = join(app, name)
  const text = fs.readFileSync(path, 'utf8')
  onTestFinished(() => fs.writeFileSync(path, text))
  fs.writeFileSync(path, change(text))
}

/** Runs a build, and moves its output to a folder with nothing else in reach. */
async function ship(command: string, output = 'dist') {
  await run(app, 'sh', ['-ec', command], env)
  const folder = join(fs.mkdtempSync(join(scratch, 'shipped-')), 'app #1')
  fs.renameSync(join(app, output), folder)
  return folder
}

const start = (folder: string, entry = 'main.js') => run(folder, 'node', [entry])

describe.each([
  ['esbuild', 'node build.ts'],
  ['Vite', 'vite build'],
  ['webpack', 'webpack'],
])('%s', (_, command) => {
  test('ships an app that runs', async () => {
    expect(await start(await ship(command))).toBe(RESULT)
  })

  test('fails on a worker module that does not exist, and names it', async () => {
    edit('src/main.ts', (text) => text.replace('./work.ts', './absent.ts'))
    await expect(ship(command)).rejects.toThrow('absent.ts')
  })
})

test('esbuild ships a minified ES module, written to an outfile', async () => {
  const options = "outfile: 'dist/main.mjs', format: 'esm', minify: true"
  edit('build.ts', (text) => text.replace("outdir: 'dist'", options))
  expect(await start(await ship('node build.ts'), 'main.mjs')).toBe(RESULT)
})

test('webpack ships the worker module from a warm cache, into a cleaned folder', async () => {
  const options = "cache: { type: 'filesystem' }, output: { clean: true }, mode"
  edit('webpack.config.ts', (text) => text.replace('mode', options))
  await ship('webpack')
  expect(await start(await ship('webpack'))).toBe(RESULT)
})

test('the plugin finds each form of module, in worker modules too, and leaves text alone', async () => {
  edit('build.ts', (text) => text.replace('src/main.ts', 'src/forms.ts'))
  expect(JSON.parse(await start(await ship('node build.ts'), 'forms.js'))).toEqual([
    RESULT,
    'string',
    "module: new URL('./absent.ts', import.meta.url)",
  ])
})

test('an external package stays out of a worker module', async () => {
  edit('build.ts', (text) => text.replace('esbuild()', "esbuild({ external: ['marked'] })"))
  const folder = await ship('node build.ts')
  await expect(start(folder)).rejects.toThrow("Cannot find package 'marked'")
  fs.symlinkSync(join(app, 'node_modules/marked'), join(folder, 'node_modules/marked'))
  expect(await start(folder)).toBe(RESULT)
})

test("Next.js ships a standalone server that runs, without the plugin's packages", async () => {
  const folder = await ship('next build', '.next/standalone')
  expect(fs.readdirSync(join(folder, 'node_modules'))).not.toContain('rolldown')

  const port = await freePort()
  const server = spawn('node', ['server.js'], {
    cwd: folder,
    env: { ...process.env, ...env, NODE_ENV: 'production', HOSTNAME: '127.0.0.1', PORT: port },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  onTestFinished(() => void server.kill())
  for await (const line of createInterface(server.stdout)) if (line.includes('Ready')) break
  expect(await (await fetch(`http://127.0.0.1:${port}/`)).text()).toBe(RESULT)
})

test('ncc ships an app that runs once wakepool is installed beside it', async () => {
  const module = '`${import.meta.dirname}/work/index.js`'
  edit('src/main.ts', (text) => text.replace(/new URL\(.*?\)/, module))
  const folder = await ship('sh -e ncc.sh')
  await run(folder, 'npm', ['install', '--prefix=.', '--offline', '--ignore-scripts', tarball])
  expect(await start(folder, 'index.js')).toBe(RESULT)
})

test.each(['import.mjs', 'require.cjs'])('a copy traced by @vercel/nft runs: %s', async (entry) => {
  copy('__test__/integration/consumer/smoke', join(app, 'smoke'))
  const trace = `require('@vercel/nft').nodeFileTrace(['smoke/${entry}'])
    .then(({ fileList }) => console.log(JSON.stringify([...fileList])))`
  const folder = fs.mkdtempSync(join(scratch, 'traced-'))
  for (const file of JSON.parse(await run(app, 'node', ['-e', trace]))) {
    fs.cpSync(join(app, file), join(folder, file))
  }
  expect(await start(folder, `smoke/${entry}`)).toBe('ok')
})

describe('without the plugin, the error gives the mend', () => {
  const esbuild = 'esbuild src/main.ts --bundle --platform=node --outdir=dist'
  const MEND = "add wakepool's plugin"

  test.each([
    [`${esbuild} --format=esm`, 'main.js'],
    [`${esbuild} --format=cjs`, 'main.js'],
    ['ncc build src/main.ts --transpile-only', 'index.js'],
  ])('when wakepool is bundled by %s', async (command, entry) => {
    await expect(start(await ship(command), entry)).rejects.toThrow(
      new RegExp(`^Error: wakepool.*${MEND}`, 'm'),
    )
  })

  test('when only the worker module is left behind', async () => {
    const folder = await ship(`${esbuild} --format=esm --external:wakepool`)
    fs.symlinkSync(join(app, 'node_modules'), join(folder, 'node_modules'))
    await expect(start(folder)).rejects.toThrow(
      new RegExp(`work\\.ts did not load.*That file does not exist.*${MEND}`, 's'),
    )
  })
})
