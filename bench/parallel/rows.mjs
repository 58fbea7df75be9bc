// `must` and `goal` are a plain loop's cost divided by wakepool's. The best of `others` is shown
// beside them. Those have two threads, since one cannot beat the loop. Their calls are few and
// large, and on such calls tinypool and workerpool are no faster than the better of these two.
// `limit` is the speed-up that the machine itself allows.

const others = ['piscina:2', 'poolifier:2']
const ms = { unit: 'ms' }

export default [
  ['steps-100us', 'Steps of 100 µs on a shared grid, by splitSync', { must: 1.5, goal: 1.85 }],
  ['steps-20us', 'Steps of 20 µs on a shared grid, by splitSync', { must: 1.1, goal: 1.6 }],
  ['steps-2ms', 'Steps of 2 ms with uneven rows, by split', { ...ms, must: 1.6, goal: 1.9 }],
  ['recursion', 'Nested calls with leaves of 50 µs', { must: 1.5, goal: 1.8 }],
  ['map-2us', 'map over JSON lines of 2 µs', { must: 1.3, goal: 1.6 }],
  ['map-10us', 'map over JSON lines of 10 µs', { must: 1.6, goal: 1.85 }],
  ['map-async', 'map over JSON lines of 10 µs, from an async source', { must: 1.3, goal: 1.6 }],
  ['files', 'map over real files, compressed with gzip', { must: 1.6, goal: 1.9 }],
  [
    'cold',
    'The picture of npm start, from cold',
    { ...ms, scales: false, limit: undefined, must: 1.5, goal: 1.8 },
  ],
  ['sort', 'A merge sort of 500,000 numbers, by nested calls', ms],
  ['matrix', 'A product of 250 × 250 matrices, by split', ms],
  ['bodies', 'A step of 500 bodies under gravity, by split', {}],
  ['words', 'A word count of real files, into a SharedMap', {}],
].map(([id, title, rest]) => ({
  id,
  title,
  unit: 'µs',
  peers: ['loop'],
  others,
  limit: 'two-loops',
  ...rest,
}))
