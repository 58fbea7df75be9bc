// Usage: node examples/sqlite/main.mjs FILE
// Compresses 200 pages into a new database. Two threads write to it, and each is replaced after
// 40 calls, as one would do to contain a leak.

import { existsSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { ThreadPool } from 'wakepool'

const [file] = process.argv.slice(2)
if (file === undefined || existsSync(file)) {
  console.error('Usage: node examples/sqlite/main.mjs FILE, where FILE does not exist yet')
  process.exit(2)
}

using database = new DatabaseSync(file)
database.exec(`
  PRAGMA journal_mode = WAL;
  CREATE TABLE pages (id INTEGER PRIMARY KEY, thread INTEGER, body BLOB);
`)

const pool = new ThreadPool({
  module: new URL('store.mjs', import.meta.url),
  threads: 2,
  teardown: 'close',
  recycle: { calls: 40 },
})
await pool.setup('open', [file])

const pages = Array.from({ length: 200 }, (_, id) => ({ id, text: `Page ${id}\n`.repeat(1000) }))
let bytes = 0
for await (const size of pool.map('save', pages)) bytes += size
await pool.close()

const { rows, threads } = database
  .prepare('SELECT count(*) AS rows, count(DISTINCT thread) AS threads FROM pages')
  .get()
console.log(`Saved ${rows} pages in ${bytes} bytes, from ${threads} threads`)
