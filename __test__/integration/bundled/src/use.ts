import type { ThreadPool } from 'wakepool'

/** Calls each export of `work.ts`. */
export async function use(pool: ThreadPool): Promise<string> {
  const main = { who: () => 'owner' }
  const calls = [pool.run('render', ['Hi']), pool.run('ask', [], { main }), pool.run('nap')]
  return (await Promise.all(calls)).join(' ')
}
