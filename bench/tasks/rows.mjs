// `must` and `goal` are the best peer's cost divided by wakepool's.

const peers = ['effect', 'effection']

export default [
  { id: 'suspend', title: 'A generator suspends and resumes', unit: 'µs', peers, must: 3, goal: 6 },
  { id: 'spawn', title: 'Spawn and join 100,000 children', unit: 'µs', peers, must: 2, goal: 5 },
  {
    id: 'channels',
    title: 'Two tasks pass values through bounded channels',
    unit: 'µs',
    peers,
    must: 3,
    goal: 6,
  },
  {
    id: 'memory',
    title: 'Memory for each suspended task, native included',
    unit: 'B',
    peers,
    must: 2,
    goal: 3,
  },
  {
    id: 'source',
    title: 'A FakeSource poll under runTask, against a mutex-and-condvar executor in Rust',
    unit: 'µs',
    peers: ['textbook'],
    must: 6,
    goal: 12,
  },
]
