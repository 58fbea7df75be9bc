// The rows that go in the docs' table and chart, each with a short name. Those that wakepool loses
// go in whether they are listed or not.

const MOST_ROWS = 40

const CHOSEN = {
  'parallel/steps-100us': 'Grid steps of 100 µs',
  'parallel/steps-20us': 'Grid steps of 20 µs',
  'parallel/steps-2ms': 'Uneven steps of 2 ms',
  'parallel/recursion': 'Recursion, leaves of 50 µs',
  'parallel/map-2us': 'JSON lines of 2 µs',
  'parallel/map-10us': 'JSON lines of 10 µs',
  'parallel/map-async': 'JSON lines, async source',
  'parallel/files': 'Compressing files',
  'parallel/cold': 'Ray tracing, from cold',
  'parallel/sort': 'Merge sort',
  'parallel/matrix': 'Matrix product',
  'parallel/bodies': 'N-body step',
  'parallel/words': 'Word count',
  'pool/burst': 'Tiny calls, thousands in flight',
  'pool/serial': 'Tiny calls, back to back',
  'pool/sync': 'Tiny calls, blocking',
  'pool/spaced': 'Tiny calls, 200 µs apart',
  'pool/busy': 'Tiny calls, busy machine',
  'pool/record': 'A small record',
  'pool/records': '1,000 records',
  'pool/string': '64 KB of text',
  'pool/bytes': '1 MiB, copied',
  'pool/transfer': '1 MiB, transferred',
  'pool/stall': 'Longest stall, 500,000 rows',
  'pool/work-1ms': 'Calls of 1 ms',
  'pool/start': 'Import to first result',
  'pool/paced': 'CPU time, sparse calls',
  'pool/memory': 'Memory for a queued call',
  'shared-map/get': 'SharedMap get',
  'tasks/suspend': 'A task suspends',
  'tasks/spawn': 'Spawn and join',
  'explore/schedule-checkThenAct': 'One schedule',
  'explore/find-lateReplyLeaks': 'Runs to find a late reply',
  'explore/find-wakeUpLost': 'Runs to find a lost wake-up',
}

/** A feature's cost over plain `run` is no loss to anyone else. */
const loses = (row) => row.ratio < 1 && !row.againstItself

/** All of a few results, or the chosen ones of many. Where losses need room, the best wins go. */
export function published(results) {
  const few = results.length <= MOST_ROWS
  const wanted = results.filter((row) => few || row.name in CHOSEN || loses(row))
  const kept = new Set(
    wanted.toSorted((a, b) => (a.ratio ?? 0) - (b.ratio ?? 0)).slice(0, MOST_ROWS),
  )
  return wanted
    .filter((row) => kept.has(row))
    .map((row) => ({ ...row, title: CHOSEN[row.name] ?? row.title }))
}
