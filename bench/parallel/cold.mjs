// The job of `npm start`, once, in a process that has loaded no pool and compiled nothing.

import assert from 'node:assert/strict'
import { HEIGHT, renderRow } from '../../examples/raytrace/scene.mjs'
import { print } from '../request.mjs'

const module = new URL('../../examples/raytrace/scene.mjs', import.meta.url).href
const rows = Array.from({ length: HEIGHT }, (_, y) => y)

async function render(options) {
  if (library === 'loop') return rows.map((y) => renderRow(y))
  if (library === 'wakepool') {
    const { ThreadPool } = await import('wakepool')
    return Array.fromAsync(new ThreadPool({ module }).map('renderRow', rows))
  }
  const { open } = await import(`../pool/libraries/${library}.mjs`)
  const pool = open({ ...options, module })
  return Promise.all(rows.map((y) => pool.run('renderRow', y)))
}

const [library, settings] = process.argv.slice(2)
const [cpu, start] = [process.cpuUsage(), performance.now()]
const picture = await render(JSON.parse(settings))
const [cost, { user, system }] = [performance.now() - start, process.cpuUsage(cpu)]
assert.equal(picture.length, HEIGHT)
for (let y = 0; y < HEIGHT; y += 50) assert.deepEqual(picture[y], renderRow(y))
print({ cost, cpu: user + system })
