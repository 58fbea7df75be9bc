// The peers have no `split`, `map` or nested calls. This is what their users write instead: the
// owner cuts the job into a few large calls.

/** Small items go this many to a call. One call for each would lose to the plain loop. */
const CHUNK = 500

export const call = (pool, name, ...args) => pool.run('apply', { name, args })

export function inRanges(pool, pieces, name, length, args) {
  const edge = (i) => Math.floor((i * length) / pieces)
  const range = (_, i) => call(pool, name, edge(i), edge(i + 1), ...args)
  return Promise.all(Array.from({ length: pieces }, range))
}

export async function inChunks(pool, name, source) {
  const calls = []
  const send = (items) => calls.push(pool.run('applyToEach', { name, items }))
  if (Array.isArray(source)) {
    for (let i = 0; i < source.length; i += CHUNK) send(source.slice(i, i + CHUNK))
  } else {
    const items = []
    for await (const item of source) if (items.push(item) === CHUNK) send(items.splice(0))
    send(items)
  }
  return (await Promise.all(calls)).flat()
}
