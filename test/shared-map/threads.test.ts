import { execFileSync } from 'node:child_process'
import { setImmediate } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { afterAll, expect, test } from 'vitest'
import { SharedMap, ThreadPool } from 'wakepool'

const module = new URL('./work.mjs', import.meta.url)
const pool = new ThreadPool({ module, threads: 2 })
afterAll(() => pool.close())

test('it arrives as the same map, and comes back as the same object', async () => {
  const map = new SharedMap()
  await pool.run('call', [map, 'set', 'from', 'a thread'])
  expect(map.get('from')).toBe('a thread')
  expect(pool.runSync('echo', [{ in: new Set([map]) }]).in.has(map)).toBe(true)
})

test('a thread that never imported the package can use one', async () => {
  const bare = new ThreadPool(1)
  expect(await bare.run((map) => map.add('n', 1), [new SharedMap([['n', 1]])])).toBe(2)
  await bare.close()
})

test('it outlives the thread that made it', async () => {
  const maker = new ThreadPool({ module, threads: 1 })
  const map = await maker.run('make', [[['a', 1]]])
  await maker.close()
  expect(map).toBeInstanceOf(SharedMap)
  expect(await pool.run('call', [map, 'get', 'a'])).toBe(1)
})

test('one from another copy of the package is refused', () => {
  const script = `
    const { ThreadPool } = require('wakepool')
    for (const file in require.cache) if (file.endsWith('.js')) delete require.cache[file]
    const { SharedMap } = require('wakepool')
    new ThreadPool(1).run(() => {}, [new SharedMap()]).catch((error) => console.log(\`\${error}\`))`
  const output = execFileSync(process.execPath, ['-e', script], {
    encoding: 'utf8',
    timeout: 60_000,
  })
  expect(output).toMatch(/^DataCloneError.*dist.*another copy.*dist/)
})

test('no add or update is lost', async () => {
  const map = new SharedMap()
  await Promise.all([0, 1].map(() => pool.run('count', [map, 2, 20_000])))
  expect([map.get('added'), map.get('updated')]).toEqual([40_000, { n: 40_000 }])
})

test('update runs again after another thread has written its key', () => {
  const map = new SharedMap([['key', 1]])
  const seen = []
  map.update('key', (n) => {
    if (seen.push(n) === 1) pool.runSync('call', [map, 'set', 'key', 10])
    return n + 1
  })
  expect([seen, map.get('key')]).toEqual([[1, 10], 11])
})

test('threads that race to insert all get the same values', async () => {
  const map = new SharedMap()
  const [a, b] = await Promise.all(
    ['a', 'b'].map((name) => pool.run('claim', [map, 2, name, 20_000])),
  )
  expect(a).toEqual(b)
})

test('a snapshot is of one moment', async () => {
  const map = new SharedMap(Array.from({ length: 500 }, (_, key) => [key, 0]))
  const raising = pool.run('raise', [map, 500])
  while (map.get(0) === 0) await setImmediate()
  try {
    for (let i = 0; i < 100; i++) {
      const rounds = [...map].sort(([a], [b]) => a - b).map(([, round]) => round)
      expect(rounds).toEqual(rounds.toSorted((a, b) => b - a))
      expect(rounds[0] - rounds.at(-1)).toBeLessThanOrEqual(1)
    }
  } finally {
    map.set('stop', true)
  }
  await raising
})

test('a thread that is stopped inside update leaves the key as it was', async () => {
  const map = new SharedMap([['key', 1]])
  const doomed = new ThreadPool({ module, threads: 1 })
  const hanging = doomed.run('hangInUpdate', [map]).catch((error) => error.code)
  while (!map.has('inside')) await setImmediate()
  await doomed.close({ force: true })
  expect([await hanging, map.add('key', 1)]).toEqual(['ERR_WAKEPOOL_CLOSED', 2])
})

test.each(['here', 'run', 'runSync', 'clear'])('dropped maps are freed in time: %s', (way) => {
  const script = fileURLToPath(new URL('./dropped.mjs', import.meta.url))
  const peak = JSON.parse(execFileSync(process.execPath, [script, way], { timeout: 180_000 }))
  expect(peak).toBeLessThan(500)
})
