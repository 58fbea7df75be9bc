// The job of `npm start`, once, in a process that has loaded no pool and compiled nothing.

import assert from 'node:assert/strict'
import { HEIGHT, renderRow } from '../../examples/raytrace/scene.mjs'

const module = new URL('../../examples/raytrace/scene.mjs', import.meta.url).href
const rows = Array.from({ length: HEIGHT }, (_, y) => y)

async function render(library, settings) {
  if (library === 'loop') return rows.map((y) => renderRow(y))
  if (library === 'wakepool') {
    const { ThreadPool } = await import('wakepool')
    return Array.fromAsync(new ThreadPool({ module }).map('renderRow', rows))
  }
  const { open } = await import(`../pool/libraries/${library}.mjs`)
  const pool = open({ ...settings, module })
  return Promise.all(rows.map((y) => pool.run('renderRow', y)))
}

export async function cold(library, settings) {
  const [cpu, start] = [process.cpuUsage(), performance.now()]
  const picture = await render(library, settings)
  const [cost, { user, system }] = [performance.now() - start, process.cpuUsage(cpu)]
  assert.equal(picture.length, HEIGHT)
  for (let y = 0; y < HEIGHT; y += 50) assert.deepEqual(picture[y], renderRow(y))
  return { cost, cpu: user + system }
}
