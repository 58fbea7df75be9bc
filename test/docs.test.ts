import { execFile } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, describe, expect, test } from 'vitest'

const root = fileURLToPath(new URL('..', import.meta.url))
const docs = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'))
const pages = ['README.md', 'CONTRIBUTING.md', ...docs.map((name) => `docs/${name}`)]

// Inside the package, where 'wakepool' resolves to it.
mkdirSync(join(root, 'target'), { recursive: true })
const scratch = mkdtempSync(join(root, 'target', 'docs-'))
afterAll(() => rmSync(scratch, { recursive: true }))

const anchorsOf = (path) =>
  [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

describe.each(pages)('%s', (page) => {
  const path = join(root, page)
  const text = readFileSync(path, 'utf8').replaceAll('\r\n', '\n')
  const folder = mkdtempSync(join(scratch, 'page-'))

  for (const [index, [, source]] of [...text.matchAll(/^```js\n([^]*?)^```/gm)].entries()) {
    test(`sample ${index + 1} runs`, async () => {
      const name = /^\/\/ (\S+\.mjs)\n/.exec(source)?.[1] ?? `sample-${index}.mjs`
      writeFileSync(join(folder, name), source)
      const { stderr } = await promisify(execFile)(process.execPath, [name], { cwd: folder })
      expect(stderr).toBe('')
    })
  }

  test('has no broken link into the project', () => {
    const links = [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
    const broken = links.filter(([, file, anchor]) => {
      const target = file === '' ? path : join(dirname(path), file)
      return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor))
    })
    expect(broken.map(([link]) => link)).toEqual([])
  })
})
