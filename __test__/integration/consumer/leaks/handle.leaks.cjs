const { ThreadPool } = require('wakepool')

test('a handle is used, and its pool closed', async () => {
  const pool = new ThreadPool(1)
  const handle = await pool.run((pool) => pool, [pool])
  expect(await handle.run((n) => n, [1])).toBe(1)
  await pool.close()
})
