import { SharedMap } from 'wakepool'

export const echo = (value) => value
export const make = (entries) => new SharedMap(entries)
export const call = (map, method, ...args) => map[method](...args)

/** Waits until this many threads have arrived. */
function meet(map, threads) {
  map.add('arrived', 1)
  while (map.get('arrived') < threads);
}

export function count(map, threads, times) {
  meet(map, threads)
  for (let i = 0; i < times; i++) {
    map.add('added', 1)
    map.update('updated', ({ n } = { n: 0 }) => ({ n: n + 1 }))
  }
}

export function claim(map, threads, name, keys) {
  meet(map, threads)
  return Array.from({ length: keys }, (_, key) => map.getOrInsertComputed(key, () => name))
}

/** Writes a rising number to each key in turn, until the key `stop` is set. */
export function raise(map, keys) {
  for (let round = 1; !map.has('stop'); round++) {
    for (let key = 0; key < keys; key++) map.set(key, round)
  }
}

export function hangInUpdate(map) {
  map.update('key', () => {
    map.set('inside', true)
    for (;;);
  })
}

export function fill(map, megabytes) {
  const block = new Uint8Array(1e6).fill(1)
  for (let i = 0; i < megabytes; i++) map.set(i, block)
}
