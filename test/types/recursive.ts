// Compiled, never run: a module whose targets are typed from the module itself.

import { currentCall, type PoolHandle } from 'wakepool'

type Self = typeof import('./recursive.js')

export async function fib(n: number): Promise<number> {
  const { pool } = currentCall<Self>()
  return n < 2 ? n : (await pool.run('fib', [n - 1])) + (await pool.run('fib', [n - 2]))
}

export function through(pool: PoolHandle<Self>): number {
  return currentCall<Self>().pool.runSync('through', [pool]) + pool.runSync('fib', [1])
}
