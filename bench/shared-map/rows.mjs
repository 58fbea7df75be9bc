// `must` and `goal` are the peer's cost divided by wakepool's.

export default [
  {
    id: 'get',
    title: 'SharedMap#get of a small record among a million, against structuredClone',
    unit: 'µs',
    peers: ['structuredClone'],
    must: 2,
    goal: 5,
  },
  {
    id: 'get-map',
    title: 'The same, against structuredClone of what a Map of a million gives',
    unit: 'µs',
    peers: ['Map'],
  },
  {
    id: 'readers',
    title: 'Two threads read one SharedMap, against one',
    unit: 'µs',
    peers: ['one-thread'],
    must: 1.6,
    goal: 1.9,
  },
]
