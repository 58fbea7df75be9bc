// Usage: node bench/core/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of a closure, and its CPU time in microseconds.

import { execFileSync } from 'node:child_process'
import { availableParallelism } from 'node:os'

const CLOSURES_A_BATCH = 10_000

const [, variant = 'wakepool', scale = '1'] = process.argv.slice(2)
const [library, threads = availableParallelism()] = variant.split(':')
const example = ['--package', 'wakepool-core', '--example', 'compare_pools']
const args = [library, threads, CLOSURES_A_BATCH * Number(scale)].map(String)
execFileSync('cargo', ['run', '--quiet', '--release', ...example, '--', ...args], {
  cwd: new URL('../..', import.meta.url),
  stdio: 'inherit',
})
