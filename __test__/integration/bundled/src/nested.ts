import { ThreadPool } from 'wakepool'
import legacy from './legacy.cjs'
import { use } from './use.js'

const pool = new ThreadPool({ module: new URL('./work.ts', import.meta.url), threads: 1 })
await pool.ready()

export class Nested {
  use = () => use(pool)
  legacy = () => legacy
}
