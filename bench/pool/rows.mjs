// `must` and `goal` are the best peer's cost divided by wakepool's. `goalShare` is a share of what
// the cores could do with no overhead. A peer is `library:threads`, and piscina's third number is
// its concurrentTasksPerWorker. A peer that lacks a row's feature sits the row out.

const variants = (libraries, counts = [1, 2]) =>
  libraries.flatMap((library) =>
    counts.flatMap((threads) =>
      library === 'piscina'
        ? [`piscina:${threads}`, `piscina:${threads}:64`]
        : [`${library}:${threads}`],
    ),
  )

const POOLS = ['piscina', 'tinypool', 'poolifier', 'workerpool']
const without = (library) => ({ peers: variants(POOLS.filter((one) => one !== library)) })

const fixed = { scales: false }
const blocking = { ...fixed, peers: ['synckit'] }
const crowded = { threads: 8, peers: variants(POOLS, [8]) }
const otherData = { must: 1.2, goal: 2 }
const handedOver = { must: 0.9, goal: 1.5 }
const withOptions = { must: 2, goal: 5 }
const againstRun = { peers: ['run'], must: 1 / 1.5, againstItself: true }

export default [
  ['burst', 'Tiny calls, thousands in flight', { must: 20, goal: 50 }],
  ['serial', 'Tiny calls, one await at a time', { ...fixed, must: 10, goal: 30 }],
  ['sync', 'Tiny blocking calls', { ...blocking, must: 10, goal: 25 }],
  ['record', 'A small record, there and back', { must: 4, goal: 7 }],
  ['records', '1,000 records, there and back', { must: 2, goal: 3 }],
  ['tree', 'A syntax tree', otherData],
  ['maps', 'A Map of 1,000 entries', otherData],
  ['dates', '1,000 dates', otherData],
  ['instances', '1,000 class instances', otherData],
  ['unicode', '1,000 lines of text outside Latin-1', otherData],
  ['string', 'A 64 KB string', otherData],
  ['bytes', '1 MiB of bytes, copied', otherData],
  // poolifier cannot transfer a result.
  ['transfer', '1 MiB of bytes, transferred', { ...handedOver, ...without('poolifier') }],
  ['numbers', 'An array of 100,000 numbers', handedOver],
  ['shared', 'Calls that carry a SharedArrayBuffer', handedOver],
  ['port', 'Calls that carry a port', handedOver],
  ['work-10us', 'Calls of about 10 µs of work', { must: 2, goalShare: 0.9 }],
  ['work-1ms', 'Calls of about 1 ms of work', { must: 0.97, goalShare: 0.98 }],
  ['signal', 'Tiny calls, each with a new signal', { ...withOptions, ...without('workerpool') }],
  ['timeout', 'Tiny calls with a timeout', withOptions],
  ['throw', 'Tiny calls that throw', withOptions],
  ['start', 'From import to the first result', { ...fixed, unit: 'ms', must: 0.9, goal: 1.2 }],
  ['paced', 'CPU time at one call a millisecond', { ...fixed, must: 1, goal: 1.5 }],
  ['memory', 'Memory for each queued call, native included', { unit: 'B', must: 2, goal: 3 }],
  ['sync-record', 'A small record, blocking', blocking],
  ['crowded-burst', 'Tiny calls on 8 threads, thousands in flight', { ...crowded, must: 1 }],
  ['crowded-serial', 'Tiny calls on 8 threads, one at a time', { ...crowded, ...fixed, must: 1 }],
  ['parse', 'Real files, parsed with acorn'],
  ['render', 'Real files, rendered with marked'],
  ['hash', 'Real files, hashed with SHA-256'],
  ['compress', 'Real files, compressed with gzip'],
  ['task', 'Tiny calls through task, against run', { ...againstRun, must: undefined }],
  ['map', 'Tiny items through map, against run', againstRun],
  ['stream', 'Tiny values through stream, against run', againstRun],
  ['actor', 'Tiny calls to an Actor, against run', againstRun],
  ['actor-record', 'A small record to an Actor and back, against run', againstRun],
].map(([id, title, rest]) => ({ id, title, unit: 'µs', peers: variants(POOLS), ...rest }))
