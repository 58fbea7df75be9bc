// wakepool's worker module: the kernels, and the targets that fork or share a map.

import { currentCall } from 'wakepool'
import { countWords, integrate, LEAF_NUMBERS, LEAF_POINTS, merge, mergeSort } from './kernels.mjs'

export * from './kernels.mjs'

export function relaxInParallel(steps, rows, width, from, to) {
  const { pool } = currentCall()
  for (let step = 0; step < steps; step++) {
    pool.splitSync('relax', rows, [width, from, to])
    ;[from, to] = [to, from]
  }
}

export async function integrateInParallel(start, end) {
  if (end - start <= LEAF_POINTS) return integrate(start, end)
  const { pool } = currentCall()
  const middle = (start + end) / 2
  const [left, right] = await Promise.all([
    pool.run('integrateInParallel', [start, middle]),
    pool.run('integrateInParallel', [middle, end]),
  ])
  return left + right
}

export async function sortInParallel(numbers, spare, start, end) {
  if (end - start <= LEAF_NUMBERS) return mergeSort(numbers, spare, start, end)
  const { pool } = currentCall()
  const middle = (start + end) >>> 1
  await Promise.all([
    pool.run('sortInParallel', [numbers, spare, start, middle]),
    pool.run('sortInParallel', [numbers, spare, middle, end]),
  ])
  merge(numbers, spare, start, middle, end)
}

export function addWords(path, totals) {
  for (const [word, count] of countWords(path)) totals.add(word, count)
}
