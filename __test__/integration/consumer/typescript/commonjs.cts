import assert from 'node:assert/strict'
import { join } from 'node:path'
import { ThreadPool } from 'wakepool'

export const add = (a: number, b: number): number => a + b

if (require.main === module) {
  const pool = new ThreadPool<{ add: typeof add }>({ module: join(__dirname, 'commonjs.cts') })
  assert.equal(pool.runSync('add', [1, 2]), 3)
  console.log('ok')
}
