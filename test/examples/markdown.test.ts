import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { node } from './helpers.js'

const HEAD = '<!doctype html>\n<meta charset="utf-8">\n'
const windows = process.platform === 'win32'

/** An input folder with these files, and a way to run the example with its own temporary folder. */
function sandbox(files) {
  const root = fs.mkdtempSync(join(tmpdir(), 'wakepool-test-'))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  const [input, temp] = [join(root, 'input'), join(root, 'temp')]
  for (const folder of [input, temp]) fs.mkdirSync(folder)
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(input, name)), { recursive: true })
    fs.writeFileSync(join(input, name), content)
  }
  const env = { ...process.env, TMPDIR: temp, TEMP: temp, INIT_CWD: root }
  async function run(...args) {
    const result = await node(['examples/markdown/main.mjs', ...args], { env }).ended
    const output = result.lines.at(-1)?.match(/ as HTML to (.+)/)?.[1]
    const page = (name) => fs.readFileSync(join(output, name), 'utf8').replace(HEAD, '')
    return { ...result, page }
  }
  return { root, input, run }
}

test('it renders each Markdown file, shows progress and times, and leaves the input alone', async () => {
  const { input, run } = sandbox({ 'a.md': '# A', 'deep/b.MARKDOWN': '*é*', 'c.txt': 'C' })
  const before = fs.readdirSync(input, { recursive: true })
  const { code, lines, page } = await run('input')
  expect(lines.slice(1)).toEqual([
    '1 of 2 files',
    '2 of 2 files',
    expect.stringMatching(/^Pool of \d+: \d+ ms/),
    expect.stringMatching(/^One thread: \d+ ms/),
    expect.stringMatching(/^Wrote 2 /),
  ])
  expect(page('a.md.html')).toBe('<h1>A</h1>\n')
  expect(page('deep/b.MARKDOWN.html')).toBe('<p><em>é</em></p>\n')
  expect(fs.readdirSync(input, { recursive: true })).toEqual(before)
  expect(code).toBe(0)
})

test('a byte order mark and CRLF change nothing', async () => {
  const { page } = await sandbox({ 'a.md': '\uFEFF# A\r\n\r\none\r\ntwo\r\n' }).run('input')
  expect(page('a.md.html')).toBe('<h1>A</h1>\n<p>one\ntwo</p>\n')
})

test('a file that is not UTF-8 is named and skipped, and the rest are rendered', async () => {
  const files = { 'good.md': '# A', 'latin.md': Buffer.from('café!', 'latin1') }
  const { code, errors, page } = await sandbox(files).run('input')
  expect(errors).toMatch(/^Skipped .*latin\.md: .*utf-8/)
  expect(page('good.md.html')).toBe('<h1>A</h1>\n')
  expect(code).toBe(1)
})

// On Windows, making a link takes a privilege.
test.skipIf(windows)('links to files are followed, and loops end', async () => {
  const { input, run } = sandbox({ 'a.md': '# A' })
  fs.symlinkSync('a.md', join(input, 'link.md'))
  fs.symlinkSync('.', join(input, 'loop'))
  fs.symlinkSync('self.md', join(input, 'self.md'))
  const { lines, errors, page } = await run(input)
  expect(lines).toContain('2 of 2 files')
  expect(errors).toMatch(/^Skipped .*self\.md: ELOOP/)
  expect(page('link.md.html')).toBe('<h1>A</h1>\n')
})

// A file's mode keeps neither root nor Windows from reading it.
test.skipIf(windows || process.getuid() === 0)('an unreadable file is named', async () => {
  const { input, run } = sandbox({ 'a.md': '# A', 'locked.md': '# B' })
  fs.chmodSync(join(input, 'locked.md'), 0)
  const { errors, page } = await run(input)
  expect(errors).toMatch(/^Skipped .*locked\.md: EACCES/)
  expect(page('a.md.html')).toBe('<h1>A</h1>\n')
})

test('an empty folder is no failure, and a missing one is', async () => {
  const { run } = sandbox({})
  const lines = [expect.stringContaining('no Markdown files')]
  expect(await run('input')).toMatchObject({ code: 0, lines })
  const errors = expect.stringMatching(/no such file or directory.*missing/)
  expect(await run('missing')).toMatchObject({ code: 1, errors })
})

test('it refuses a folder that its pages would land in', async () => {
  const { root, run } = sandbox({ 'a.md': '# A' })
  expect(await run(root)).toMatchObject({ code: 1, errors: expect.stringContaining('TMPDIR') })
})

test('with no folder, it renders node_modules', async () => {
  const { code, page } = await sandbox({}).run()
  expect(page('marked/README.md.html')).toContain('<h1>Marked</h1>')
  expect(code).toBe(0)
})
