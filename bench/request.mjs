// How a measuring process reads its command line, and answers.

import assert from 'node:assert/strict'

/** A variant is `library:threads`, and piscina's third number is its concurrentTasksPerWorker. */
export function request(rows) {
  const [id, variant, size = '1'] = process.argv.slice(2)
  const row = rows.find((one) => one.id === id)
  assert(row, `The row must be one of: ${rows.map((one) => one.id)}`)
  const variants = ['wakepool', ...row.peers, ...(row.others ?? [])]
  assert(variants.includes(variant), `The library must be one of: ${variants}`)
  const scale = Number(size)
  assert(Number.isInteger(scale) && scale > 0, 'The scale must be a whole number above 0')
  const [library, ...numbers] = variant.split(':')
  const [threads, concurrency] = numbers.map(Number)
  return { row, library, threads, concurrency, scale }
}

export const print = (figures) =>
  process.stdout.write(`${JSON.stringify(figures)}\n`, () => process.exit())
