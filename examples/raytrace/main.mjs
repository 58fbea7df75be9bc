// Usage: node examples/raytrace/main.mjs
// Ray-traces a picture on one thread, and then on a pool. It goes to a new temporary folder.

import { mkdtempSync, writeFileSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { ThreadPool } from 'wakepool'
import { showProgress } from '../progress.mjs'
import { encodePng } from './png.mjs'
import { HEIGHT, renderRow, WIDTH } from './scene.mjs'

const ys = Array.from({ length: HEIGHT }, (_, y) => y)

function* onOneThread() {
  for (const y of ys) yield renderRow(y)
}

// The threads start, load the scene and compile it while the clock runs.
async function* onPool() {
  await using pool = new ThreadPool({ module: new URL('scene.mjs', import.meta.url) })
  yield* pool.map('renderRow', ys)
}

async function time(name, source) {
  const start = performance.now()
  const rows = []
  for await (const row of source) showProgress(rows.push(row), HEIGHT, 'rows')
  const ms = performance.now() - start
  console.log(`${name}: ${ms.toFixed(0)} ms\n`)
  return { ms, png: encodePng(rows) }
}

console.log(`Ray-tracing ${WIDTH} × ${HEIGHT} pixels, twice\n`)
const alone = await time('One thread', onOneThread())
const pooled = await time('The pool, start-up included', onPool())
if (!pooled.png.equals(alone.png)) throw new Error('The two pictures differ')

const speedUp = (alone.ms / pooled.ms).toFixed(1)
const cores = availableParallelism()
console.log(
  `The same picture at ${speedUp}× the speed, on ${cores} ${cores > 1 ? 'cores' : 'core'}`,
)
const path = join(mkdtempSync(join(tmpdir(), 'wakepool-')), 'picture.png')
writeFileSync(path, pooled.png)
console.log(`Wrote ${path}`)
