// Fills maps with 1,000 MB in all, and prints the most megabytes that the process took.

import { SharedMap, ThreadPool } from 'wakepool'
import { fill } from './work.mjs'

const pool = new ThreadPool({ module: new URL('./work.mjs', import.meta.url), threads: 1 })
const kept = []
const WAYS = {
  here: (map) => fill(map, 10),
  async run(map) {
    await pool.run('fill', [map, 10])
  },
  runSync: (map) => pool.runSync('fill', [map, 10]),
  clear(map) {
    kept.push(map)
    fill(map, 10)
    map.clear()
  },
}

for (let i = 0; i < 100; i++) await WAYS[process.argv[2]](new SharedMap())
console.log(process.resourceUsage().maxRSS / 1e3)
