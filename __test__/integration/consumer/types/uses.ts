// Checked, never run. Each expected error shows that a type has not decayed to `any`.

import {
  all,
  currentCall,
  FakeSource,
  type PoolHandle,
  runTask,
  ThreadPool,
  WakepoolError,
} from 'wakepool'
import { explore, withCall } from 'wakepool/testing'

export async function uses(): Promise<unknown> {
  const pool = new ThreadPool<{ add(a: number, b: number): number }>({ module: 'work.js' })
  const sum: number = await pool.run('add', [1, 2], { transfer: [new ArrayBuffer(1)] })
  // @ts-expect-error
  await pool.run('add', ['1', 2])
  // @ts-expect-error
  await pool.run('add', [1, 2], { transfer: [1] })
  // @ts-expect-error
  await pool.run('subtract', [1, 2])
  const inline: string = pool.runSync((n: number) => String(n), [1])
  const handle: PoolHandle<{ add(a: number, b: number): number }> = pool
  const sums: number[] = await handle.split('add', 10)
  const mapped: AsyncIterable<number> = handle.map('add', sums, { args: [1], key: (n) => n % 2 })
  // @ts-expect-error
  withCall({ pool }, () => currentCall().pool.run('add', [1, 2], { priority: 'high' }))

  const both: [string, number] = runTask(function* () {
    return yield* all([new FakeSource({ remaining: 1, name: 'disk' }), pool.task('add', [1, 2])])
  }).value

  const { runs } = await explore(async (sim) => {
    // @ts-expect-error
    await sim.io(1)
  })
  // @ts-expect-error
  const error = new WakepoolError('ERR_OTHER', '')
  return [sum, inline, mapped, both, runs, error]
}
