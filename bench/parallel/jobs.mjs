// Each row's job. Given the scale, it makes the input, and three ways to the same result: `loop()`,
// `wakepool(pool)` and `peer(pool, threads)`. `items` is how many of the row's units that takes.
// Sizes are fixed, to give the times in the rows' titles. The loop's cost shows what they do give.

import { globSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { SharedMap } from 'wakepool'
import { list } from '../pool/data.mjs'
import { call, inChunks, inRanges } from './by-hand.mjs'
import * as kernels from './kernels.mjs'

const MODULES = fileURLToPath(new URL('../../node_modules', import.meta.url))
/** Calls for each thread, when a peer's user has uneven work to balance. */
const PIECES = 4

const shared = (length) => new Float64Array(new SharedArrayBuffer(length * 8))
const noise = (length, seed = 1) =>
  Float64Array.from({ length }, (_, i) => Math.abs(Math.sin(i * 12.9898 + seed) * 43758.5453) % 1)

function sharedCopy(numbers) {
  const copy = shared(numbers.length)
  copy.set(numbers)
  return copy
}

const filesOf = (pattern, count) =>
  globSync(pattern, { cwd: MODULES })
    .sort()
    .slice(0, count)
    .map((path) => `${MODULES}/${path}`)

const repeated = (items, scale) => list(scale, () => items).flat()

async function collect(values) {
  const results = []
  for await (const value of values) results.push(value)
  return results
}

const heat = (rows, width, steps) => (scale) => {
  const start = noise((rows + 2) * width)
  const [a, b] = [shared(start.length), shared(start.length)]
  const items = steps * scale
  return {
    items,
    reset: () => [a, b].forEach((grid) => grid.set(start)),
    output: a,
    loop: () => kernels.relaxOften(items, rows, width, a, b),
    wakepool: (pool) => pool.run('relaxInParallel', [items, rows, width, a, b]),
    async peer(pool, threads) {
      for (let step = 0; step < items; step++) {
        await inRanges(pool, threads, 'relax', rows, step % 2 ? [width, b, a] : [width, a, b])
      }
    },
  }
}

/** Steps that each run a kernel over 0 to `length`, with `after` between them on the owner. */
const stepped = (kernel, length, args, items, { pieces = 1, after = () => {} } = {}) => {
  const { name } = kernel
  const often = (step) => async (pool, threads) => {
    for (let i = 0; i < items; i++) after(await step(pool, threads))
  }
  return {
    items,
    loop: often(() => kernel(0, length, ...args)),
    wakepool: often((pool) => pool.split(name, length, args)),
    peer: often((pool, threads) => inRanges(pool, threads * pieces, name, length, args)),
  }
}

function uneven(scale) {
  const size = 100
  const times = shared(size * size)
  const job = stepped(kernels.escapeTimes, size, [size, times], 10 * scale, { pieces: PIECES })
  return { ...job, reset: () => times.fill(0), output: times }
}

function matrix(scale) {
  const size = 250
  const [a, b] = [1, 2].map((seed) => sharedCopy(noise(size * size, seed)))
  const product = shared(size * size)
  const job = stepped(kernels.multiply, size, [size, a, b, product], scale)
  return { ...job, reset: () => product.fill(0), output: product }
}

function bodies(scale) {
  const start = noise(500 * 3)
  const [positions, velocities] = [shared(start.length), shared(start.length)]
  function after() {
    for (let i = 0; i < positions.length; i++) positions[i] += velocities[i]
  }
  function reset() {
    positions.set(start)
    velocities.fill(0)
  }
  const job = stepped(kernels.attract, start.length / 3, [positions, velocities], 20 * scale, {
    after,
  })
  return { ...job, reset, output: positions }
}

function recursion(scale) {
  const leaves = 512 * 2 ** Math.round(Math.log2(scale))
  const end = leaves * kernels.LEAF_POINTS
  async function halves(pool, pieces, from, to) {
    if (pieces <= 1) return call(pool, 'integrate', from, to)
    const middle = (from + to) / 2
    const [left, right] = await Promise.all([
      halves(pool, pieces / 2, from, middle),
      halves(pool, pieces / 2, middle, to),
    ])
    return left + right
  }
  return {
    items: leaves,
    loop: () => kernels.integrate(0, end),
    wakepool: (pool) => pool.run('integrateInParallel', [0, end]),
    peer: (pool, threads) => halves(pool, threads * PIECES, 0, end),
  }
}

function sort(scale) {
  const start = noise(500_000 * scale)
  const { length } = start
  const [numbers, spare] = [shared(length), shared(length)]
  const middle = length >>> 1
  return {
    items: scale,
    reset: () => numbers.set(start),
    output: numbers,
    loop: () => kernels.mergeSort(numbers, spare, 0, length),
    wakepool: (pool) => pool.run('sortInParallel', [numbers, spare, 0, length]),
    async peer(pool) {
      await Promise.all([
        call(pool, 'mergeSort', numbers, spare, 0, middle),
        call(pool, 'mergeSort', numbers, spare, middle, length),
      ])
      await call(pool, 'merge', numbers, spare, 0, middle, length)
    },
  }
}

/**
 * Lines of JSON, cut from one text as a file's are. V8 interns strings of up to ten characters, at a
 * cost that differs twofold from one process to the next, so these have none.
 */
function orders(count, linesEach) {
  const line = (n) => ({
    sku: `SKU-2026-${1000 + (n % 8973)}`,
    price: (n % 4000) / 100,
    quantity: 1 + (n % 5),
  })
  const order = (id) => ({
    id,
    customer: `user${id}@example.com`,
    placed: new Date(1.7e12 + id * 1000),
    lines: list(linesEach, (i) => line(id * 31 + i)),
  })
  const text = list(count, (id) => JSON.stringify(order(id))).join('\n')
  return text.split('\n')
}

const jsonLines = (count, linesEach) => (scale) => {
  const lines = orders(count * scale, linesEach)
  return {
    items: lines.length,
    loop: () => lines.map((line) => kernels.orderTotal(line)),
    wakepool: (pool) => collect(pool.map('orderTotal', lines)),
    peer: (pool) => inChunks(pool, 'orderTotal', lines),
  }
}

const asyncJsonLines = (count, linesEach) => (scale) => {
  const lines = orders(count * scale, linesEach)
  async function* source() {
    for (const line of lines) yield line
  }
  return {
    items: lines.length,
    async loop() {
      const totals = []
      for await (const line of source()) totals.push(kernels.orderTotal(line))
      return totals
    },
    wakepool: (pool) => collect(pool.map('orderTotal', source())),
    peer: (pool) => inChunks(pool, 'orderTotal', source()),
  }
}

function files(scale) {
  const paths = repeated(filesOf('effect/src/*.ts', 80), scale)
  return {
    items: paths.length,
    loop: () => paths.map((path) => kernels.compressFile(path)),
    wakepool: (pool) => collect(pool.map('compressFile', paths)),
    peer: (pool) => Promise.all(paths.map((path) => call(pool, 'compressFile', path))),
  }
}

function words(scale) {
  const paths = repeated(filesOf('effect/src/*.ts', 60), scale)
  return {
    items: paths.length,
    loop: () => paths.reduce((totals, path) => kernels.countWords(path, totals), new Map()),
    async wakepool(pool) {
      const totals = new SharedMap()
      await collect(pool.map('addWords', paths, { args: [totals] }))
      return new Map(totals)
    },
    async peer(pool) {
      const totals = new Map()
      async function add(path) {
        for (const [word, count] of await call(pool, 'countWords', path)) {
          totals.set(word, (totals.get(word) ?? 0) + count)
        }
      }
      await Promise.all(paths.map(add))
      return totals
    },
  }
}

export default {
  'steps-100us': heat(228, 228, 200),
  'steps-20us': heat(102, 102, 500),
  'steps-2ms': uneven,
  recursion,
  'map-2us': jsonLines(50_000, 6),
  'map-10us': jsonLines(10_000, 36),
  'map-async': asyncJsonLines(10_000, 36),
  files,
  sort,
  matrix,
  bodies,
  words,
}
