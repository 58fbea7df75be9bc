export const keyOf = (id) => `user:${id}`

/** Ids that jump about, so that no read finds its entry in the cache. */
export const idAt = (index, size) => (index * 7919) % size

/** Reads `count` records, and returns the sum of their ids. */
export function read(map, first, count) {
  const { size } = map
  let sum = 0
  for (let i = first; i < first + count; i++) sum += map.get(keyOf(idAt(i, size))).id
  return sum
}
