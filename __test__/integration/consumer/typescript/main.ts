import assert from 'node:assert/strict'
import { Actor, FakeSource, runTask, ThreadPool } from 'wakepool'

type Work = typeof import('./work.ts')
const module = new URL('./work.ts', import.meta.url)

const pool = new ThreadPool<Work>({ module, threads: 2 })
const sum: number = await pool.run('add', [1, 2])
assert.equal(sum, 3)
assert.equal(pool.runSync('add', [3, 4]), 7)
assert.equal(await pool.run('ask', [], { main: { who: () => 'owner' } }), 'owner')
assert.deepEqual(await pool.broadcast('evaluations'), [1, 1])

function inline(n: number): string {
  function double(x: number): number {
    return x * 2
  }
  const triple = (x: number): number => x * 3
  class Box {}
  return `${double.name} ${triple.name} ${Box.name} ${double(triple(n))}`
}
assert.equal(await pool.run(inline, [7]), 'double triple Box 42')
await pool.close()

const actor = new Actor<Work, 'Counter'>({ module, name: 'Counter' })
assert.deepEqual([await actor.run('next'), actor.runSync('next')], [1, 2])
await actor.close()

assert.equal(runTask(new FakeSource({ remaining: 4, name: 'disk' })).polls, 5)
console.log('ok')
