/**
 * An execution's `Math.random`: a counter through MurmurHash3's finalizer. Even seed 0 gives well-spread
 * numbers, so that ids made from them do not collide. Stored schedules depend on this sequence.
 */
export function seededRandom(seed: number): () => number {
  let counter = seed
  function word(): number {
    let bits = (counter = (counter + 0x9e3779b9) | 0)
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return (bits ^ (bits >>> 16)) >>> 0
  }
  return () => (word() * 2 ** 21 + (word() >>> 11)) / 2 ** 53
}
