// `must` and `goal` are the best peer's cost divided by wakepool's.

const peers = ['effect', 'effection']

export default [
  { id: 'suspend', title: 'A generator suspends and resumes', unit: 'µs', peers, must: 3, goal: 8 },
  {
    id: 'spawn',
    title: 'Spawn 100,000 children that each suspend once, and join them one by one',
    unit: 'µs',
    peers,
    must: 2,
    goal: 5,
  },
  {
    id: 'closures',
    title: 'The same, with each child written in place as a closure',
    unit: 'µs',
    peers,
    must: 2,
    goal: 5,
  },
  {
    id: 'channels',
    title: 'Two tasks pass values through bounded channels',
    unit: 'µs',
    peers,
    must: 6,
    goal: 12,
  },
  {
    id: 'memory',
    title: 'Memory for each suspended task, native included',
    unit: 'B',
    peers,
    must: 2,
    goal: 4,
  },
]
