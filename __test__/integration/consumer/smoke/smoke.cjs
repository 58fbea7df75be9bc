const assert = require('node:assert')
const { join } = require('node:path')

/** Uses each part of the package once. It sets no timer, so it also runs under fake ones. */
module.exports = async function smoke(wakepool, work = join(__dirname, 'work.mjs')) {
  const { FakeSource, runAsync, runTask, sleep, ThreadPool } = wakepool
  const { value, polls } = runTask(new FakeSource({ remaining: 4, name: 'disk' }))
  assert.deepStrictEqual([value, polls], ['disk', 5])
  await runAsync(sleep(1))

  const pool = new ThreadPool({ module: work, threads: 2 })
  assert.strictEqual(await pool.run('add', [1, 2]), 3)
  assert.strictEqual(pool.runSync('add', [3, 4]), 7)
  assert.strictEqual(await pool.run((n) => n * 2, [4]), 8)
  assert.strictEqual(await pool.run('ask', ['who'], { main: { who: () => 'owner' } }), 'owner')

  // Not the strict comparison: under Jest, Node's own modules make objects of another realm.
  const data = { list: [1n, 'é'], map: new Map([[1, new Set([2])]]), bytes: Buffer.from('hi') }
  assert.deepEqual(await pool.run('echo', [data]), data)
  await assert.rejects(pool.run('fail'), { name: 'RangeError', message: 'too far' })
  await assert.rejects(pool.run('spin', [], { timeout: 5 }), { code: 'ERR_WAKEPOOL_TIMEOUT' })

  const [first, second] = await pool.broadcast('whereAmI')
  assert.notStrictEqual(first.threadId, second.threadId)
  assert.deepStrictEqual([first.evaluations, second.evaluations], [1, 1])
  assert.strictEqual(globalThis.evaluations, undefined)
  await pool.close()
  return 'ok'
}
