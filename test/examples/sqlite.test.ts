import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { gunzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { node } from './helpers.js'

function newFile() {
  const folder = mkdtempDisposableSync(join(tmpdir(), 'wakepool-'))
  onTestFinished(folder.remove)
  return join(folder.path, 'pages.db')
}

test('every page is saved once, and every thread opens and closes its connection', async () => {
  const file = newFile()
  const { code, lines, errors } = await node(['examples/sqlite/main.mjs', file]).ended
  expect({ code, errors }).toEqual({ code: 0, errors: '' })

  const database = new DatabaseSync(file)
  const rows = database.prepare('SELECT * FROM pages ORDER BY id').all()
  database.close()
  expect(rows.map(({ body }) => String(gunzipSync(body)))).toEqual(
    Array.from({ length: 200 }, (_, id) => `Page ${id}\n`.repeat(1000)),
  )
  for (const [thread, saved] of Map.groupBy(rows, (row) => row.thread)) {
    expect(saved.length).toBeLessThanOrEqual(40)
    expect(lines.filter((line) => line.endsWith(` on thread ${thread}`))).toEqual([
      `Opened on thread ${thread}`,
      `Closed on thread ${thread}`,
    ])
  }
  expect(lines.at(-1)).toMatch(/^Saved 200 pages/)
})

test('a file that exists is left alone', async () => {
  const file = newFile()
  writeFileSync(file, 'mine')
  const outcome = await node(['examples/sqlite/main.mjs', file]).ended
  expect(outcome).toMatchObject({ code: 2, errors: expect.stringContaining('Usage') })
  expect(readFileSync(file, 'utf8')).toBe('mine')
})
