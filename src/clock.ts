// Real time, taken at load, so that a test's fake timers cannot stall a real pool.

const timers: typeof import('node:timers') = require('node:timers')

/** Sinon's fakes, which Jest and vitest use too, keep what they replaced on their clock. */
function real<Owner, Name extends keyof Owner & string>(owner: Owner, name: Name): Owner[Name] {
  const { clock } = owner[name] as { clock?: Record<string, Owner[Name]> }
  return clock?.[`_${name}`] ?? owner[name]
}

export const setImmediate = real(timers, 'setImmediate')
export const setTimeout = real(timers, 'setTimeout')
export const clearTimeout = real(timers, 'clearTimeout')
export const nextTick = real(process, 'nextTick')
const { uptime } = process

/** Monotonic milliseconds. */
export const now = (): number => uptime() * 1e3

/** Node takes a longer delay for 1 ms. */
export const MAX_DELAY = 2 ** 31 - 1
