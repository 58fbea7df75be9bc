import assert from 'node:assert/strict'
import { FakeSource, runTask, ThreadPool } from 'wakepool'

function inline(n) {
  const double = (x) => x * 2
  return double(n)
}

const pool = new ThreadPool({ module: new URL('./work.mjs', import.meta.url) })
assert.equal(await pool.run('add', [1, 2]), 3)
assert.equal(await pool.run(inline, [4]), 8)
assert.equal(runTask(new FakeSource({ remaining: 4, name: 'disk' })).polls, 5)
console.log('ok')
