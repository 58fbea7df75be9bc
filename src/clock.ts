// Real time, taken at load, so that a test's fake timers cannot stall a real pool.

const timers: typeof import('node:timers') = require('node:timers')
export const { setImmediate, setTimeout, clearTimeout } = timers
export const { nextTick } = process
const { uptime } = process

/** Monotonic milliseconds. */
export const now = (): number => uptime() * 1e3

/** Node takes a longer delay for 1 ms. */
export const MAX_DELAY = 2 ** 31 - 1
