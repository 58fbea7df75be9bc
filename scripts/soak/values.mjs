// What a call carries. Each value follows from the call's id, so a wrong one shows.

export const payloads = {
  number: (id) => id,
  record: (id) => ({ id, tags: new Set([`é${id}`]) }),
  text: (id) => String(id).repeat(3000),
  bytes: (id) => Buffer.alloc(20_000, id),
  transfer: (id) => new Float64Array([id]),
}

export const KEYS = [0, 1, 3, 1e6, 'a', 'b']
const PRIORITIES = ['high', 'normal', 'low']

/** The calls of one key and one priority are a line, and start in the order of their ids. */
export const LINES = KEYS.length * PRIORITIES.length
export const lineOf = (key, priority) =>
  KEYS.indexOf(key) * PRIORITIES.length + PRIORITIES.indexOf(priority)

/** The ranges of a split. */
export const PIECES = 6

/** The numbers before a long stream's result. They are enough to make it pause. */
export const LONG_STREAM = 2500
