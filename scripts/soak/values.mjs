// What a call carries. Each value follows from the call's id, so a wrong one shows.

export const payloads = {
  number: (id) => id,
  record: (id) => ({ id, tags: new Set([`é${id}`]) }),
  text: (id) => String(id).repeat(3000),
  bytes: (id) => Buffer.alloc(20_000, id),
  transfer: (id) => new Float64Array([id]),
}

/** The numbers before a long stream's result. They are enough to make it pause. */
export const LONG_STREAM = 2500
