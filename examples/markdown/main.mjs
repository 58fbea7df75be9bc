// Usage: node examples/markdown/main.mjs [FOLDER]
// Renders every Markdown file under a folder on a pool, and then on one thread to compare.
// The pages go to a new temporary folder.

import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ThreadPool } from 'wakepool'
import { showProgress } from '../progress.mjs'
import { findMarkdown } from './find.mjs'
import { renderFile } from './render.mjs'

function skip(path, error) {
  console.error(`Skipped ${path}: ${error.message}`)
  process.exitCode = 1
}

async function renderOnPool(files) {
  const start = performance.now()
  const pool = new ThreadPool({ module: new URL('render.mjs', import.meta.url) })
  const pages = new Map()
  let done = 0
  // With `settle`, a file that fails or takes too long does not stop the rest.
  for await (const result of pool.map('renderFile', files, { settle: true, timeout: 30_000 })) {
    if (result.status === 'fulfilled') pages.set(result.item, result.value)
    else skip(result.item, result.reason)
    showProgress(++done, files.length, 'files')
  }
  const ms = performance.now() - start
  console.log(`Pool of ${pool.stats().threads}: ${ms.toFixed(0)} ms, start-up included`)
  await pool.close()
  return pages
}

function renderOnOneThread(files) {
  const start = performance.now()
  for (const file of files) renderFile(file)
  console.log(`One thread: ${(performance.now() - start).toFixed(0)} ms`)
}

function save(pages, folder) {
  const output = mkdtempSync(join(tmpdir(), 'wakepool-markdown-'))
  for (const [file, html] of pages) {
    const path = join(output, `${relative(folder, file)}.html`)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, `<!doctype html>\n<meta charset="utf-8">\n${html}`)
  }
  console.log(`Wrote ${pages.size} of them as HTML to ${output}`)
}

async function main(given = fileURLToPath(new URL('../../node_modules', import.meta.url))) {
  // npm runs scripts from the package's root. INIT_CWD is where the command was typed.
  const folder = realpathSync(resolve(process.env.INIT_CWD ?? '', given))
  if (join(realpathSync(tmpdir()), sep).startsWith(join(folder, sep))) {
    throw new Error(`The pages would land inside ${folder}. Set TMPDIR to a folder outside it.`)
  }
  const files = [...findMarkdown(folder, skip)]
  if (files.length === 0) return console.log(`There are no Markdown files under ${folder}`)
  console.log(`Rendering the Markdown files under ${folder}`)
  const pages = await renderOnPool(files)
  renderOnOneThread(pages.keys())
  save(pages, folder)
}

await main(process.argv[2]).catch((error) => {
  console.error(`Could not render the folder. ${error.message}`)
  process.exitCode = 1
})
