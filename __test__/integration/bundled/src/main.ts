import { ThreadPool } from 'wakepool'
import { use } from './use.js'

const pool = new ThreadPool({ module: new URL('./work.ts', import.meta.url), threads: 1 })
use(pool).then(console.log)
