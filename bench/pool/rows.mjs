// `must` and `goal` are the best peer's cost divided by wakepool's. `goalShare` is a share of what
// the cores could do with no overhead. The peer `run` is wakepool's own plain `run`.
//
// `load` names another row's load, and `plain` the one that `run` does. `options` go to
// wakepool's constructor, but not in the plain run.

const LIBRARIES = ['piscina', 'tinypool', 'poolifier', 'workerpool']
const each = (threads) => LIBRARIES.map((library) => `${library}:${threads}`)

// A row runs the variants that can win it. With many small calls in flight, those that send a thread
// its next call only after its last result cost twice as much as those that send ahead, or more.
const AHEAD = ['piscina:1:64', 'piscina:2:64', 'poolifier:1', 'poolifier:2']
// Large values hide that wait, if there is a second thread.
const LARGE = [...each(2), 'piscina:1:64', 'poolifier:1']
// With one call at a time, sending ahead changes nothing.
const IN_TURN = [...each(1), 'piscina:2', 'workerpool:2']

const fixed = { scales: false }
const inTurn = { ...fixed, peers: IN_TURN }
const otherData = { peers: LARGE, must: 1.2, goal: 2 }
const handedOver = { must: 0.9, goal: 1.5 }
const againstRun = { peers: ['run'], plain: 'burst', againstItself: true }
const nearRun = { ...againstRun, must: 1 / 1.5 }
const feature = { ...nearRun, goal: 0.9 }
const withOptions = (options) => ({ ...feature, load: 'burst', options })
const toActor = { ...feature, peers: ['owner'], actor: true, goal: 1 }

export default [
  ['burst', 'Tiny calls, thousands in flight', { must: 20, goal: 50 }],
  ['serial', 'Tiny calls, one await at a time', { ...inTurn, must: 10, goal: 50 }],
  ['sync', 'Tiny blocking calls', { ...fixed, peers: ['synckit'], must: 10, goal: 50 }],
  ['spaced', 'Tiny calls, with 200 µs of work between', { ...inTurn, must: 1, goal: 2 }],
  [
    'busy',
    'Tiny calls, one at a time, beside two busy processes',
    { ...inTurn, load: 'serial', must: 4, goal: 10 },
  ],
  ['record', 'A small record, there and back', { must: 4, goal: 7 }],
  ['records', '1,000 records, there and back', { peers: LARGE, must: 2, goal: 3 }],
  ['tree', 'A syntax tree', otherData],
  ['maps', 'A Map of 1,000 entries', otherData],
  ['dates', '1,000 dates', otherData],
  ['instances', '1,000 class instances', otherData],
  ['unicode', '1,000 lines of text outside Latin-1', otherData],
  ['latin1', 'A 64 KB string, all Latin-1', otherData],
  ['string', 'A 64 KB string, not all Latin-1', otherData],
  ['bytes', '1 MiB of bytes, copied', otherData],
  [
    'transfer',
    '1 MiB of bytes, transferred',
    // poolifier cannot transfer a result.
    { ...handedOver, peers: ['piscina:1:64', 'piscina:2:64'], moving: true },
  ],
  ['numbers', 'An array of 100,000 numbers', { ...handedOver, peers: LARGE }],
  ['port', 'Calls that carry a port', handedOver],
  ['shared', 'Calls that carry a SharedArrayBuffer', { must: 4, goal: 10 }],
  [
    'stall',
    'The longest stall as 500,000 rows arrive',
    { unit: 'ms', ...fixed, peers: ['piscina:1'], must: 10, goal: 30 },
  ],
  ['work-10us', 'Calls of about 10 µs of work', { must: 2, goalShare: 0.9 }],
  ['work-1ms', 'Calls of about 1 ms of work', { peers: each(2), must: 0.97, goalShare: 0.98 }],
  ['signal', 'Tiny calls, each with a new signal', { must: 2, goal: 8 }],
  ['throw', 'Tiny calls that throw', { must: 1.4, goal: 3 }],
  [
    'start',
    'From import to the first result',
    { unit: 'ms', ...fixed, peers: each(1), must: 0.9, goal: 1.2 },
  ],
  [
    'paced',
    'CPU time at one call a millisecond',
    { ...fixed, peers: ['piscina:1', 'poolifier:1'], must: 1, goal: 1.5 },
  ],
  [
    'memory',
    'Memory for each queued call, native included',
    { unit: 'B', peers: ['piscina:2', 'tinypool:2'], must: 2, goal: 3 },
  ],
  ['task', 'Tiny calls through task, against run', againstRun],
  ['map', 'Tiny items through map, against run', nearRun],
  ['stream', 'Tiny values through stream, against run', nearRun],
  ['actor', 'Tiny calls to an Actor, against run', { ...nearRun, load: 'burst', actor: true }],
  ['relay', 'Tiny calls from a thread to an Actor, against the owner’s', toActor],
  ['timeout', 'Tiny calls with a timeout', nearRun],
  ['priority', 'Tiny calls with a priority', feature],
  ['key', 'Tiny calls with one of 16 keys', feature],
  ['keys', 'Tiny calls with one of 100,000 keys', feature],
  ['context', 'Tiny calls with a context', withOptions({ context: () => 'request-1234' })],
  // Limits that are watched and not reached: a fresh thread's cost is the row `start`.
  ['recycle', 'Tiny calls with recycle set', withOptions({ recycle: { calls: 1e9, heapMb: 512 } })],
  ['teardown', 'Tiny calls with teardown set', withOptions({ teardown: 'disconnect' })],
  ['idle-pools', 'Tiny calls beside 200 idle pools', againstRun],
].map(([id, title, rest]) => ({ id, title, unit: 'µs', peers: AHEAD, load: id, ...rest }))
