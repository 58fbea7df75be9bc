// Usage: node bench/core/measure.mjs <row> <library> <scale>
// Prints one line of JSON: the cost of a poll or a closure, and its CPU time in microseconds.

import { execFileSync } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { time } from '../tasks/time.mjs'

const POLLS_A_ROUND = 500_000
const CLOSURES_A_BATCH = 10_000

function example(name, ...args) {
  const run = ['run', '--quiet', '--release', '--package', 'wakepool-core', '--example', name]
  execFileSync('cargo', [...run, '--', ...args.map(String)], {
    cwd: new URL('../..', import.meta.url),
    stdio: 'inherit',
  })
}

async function fromGenerator(polls) {
  const { FakeSource, runTask } = await import('wakepool')
  const work = (count) =>
    runTask(function* () {
      return yield* new FakeSource({ remaining: count - 1, name: 'disk' })
    }).polls
  console.log(JSON.stringify(await time(work, polls, (count) => count)))
}

const [row, variant = 'wakepool', scale = '1'] = process.argv.slice(2)
const [library, threads = availableParallelism()] = variant.split(':')
if (row === 'execute') example('compare_pools', library, threads, CLOSURES_A_BATCH * scale)
else if (row === 'source' && library === 'wakepool') await fromGenerator(POLLS_A_ROUND * scale)
else example('textbook_executor', library, POLLS_A_ROUND * scale)
