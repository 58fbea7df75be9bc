// `must` and `goal` are the best peer's cost divided by wakepool's. A peer is `library:threads`.

export default [
  {
    id: 'execute',
    title: 'Rust closures, against an Arc<Mutex<Receiver>> pool',
    unit: 'µs',
    peers: ['textbook:1', 'textbook:2'],
    must: 1.2,
    goal: 2,
  },
  {
    id: 'rayon',
    title: 'Rust closures, against rayon’s spawn',
    unit: 'µs',
    peers: ['rayon:1', 'rayon:2'],
    goal: 1,
  },
]
