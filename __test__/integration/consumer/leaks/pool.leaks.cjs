const { ThreadPool } = require('wakepool')

test('a pool is used and closed', async () => {
  const pool = new ThreadPool(1)
  expect(await pool.run((n) => n, [1], { timeout: 60_000 })).toBe(1)
  expect(pool.runSync((n) => n, [2])).toBe(2)
  for await (const n of pool.map((n) => n, [3])) expect(n).toBe(3)
  await pool.close()
})
