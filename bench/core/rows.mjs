// `must` and `goal` are the best peer's cost divided by wakepool's. A pool is `library:threads`.

export default [
  {
    id: 'poll',
    title: 'A FakeSource poll in Rust, against a mutex-and-condvar executor',
    unit: 'µs',
    peers: ['textbook'],
    must: 6,
    goal: 15,
  },
  {
    id: 'source',
    title: 'A FakeSource poll from a generator under runTask, against that executor',
    unit: 'µs',
    peers: ['textbook'],
    must: 1.3,
    goal: 3,
  },
  {
    id: 'execute',
    title: 'Rust closures, against an Arc<Mutex<Receiver>> pool',
    unit: 'µs',
    peers: ['textbook:1', 'textbook:2'],
    must: 1.2,
    goal: 4,
  },
]
