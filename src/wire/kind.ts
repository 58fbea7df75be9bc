// What a message asks of its reader. `crates/core/src/calls/message.rs` explains each.

export const CALL = 0
export const STREAM = 1
export const RESUME = 2
export const CANCEL = 3
export const DISCARD = 4
export const ANSWER = 5
export const REBUFF = 6
export const CONSTRUCT = 7
export const EXIT = 8
export const TIMED_OUT = 9
export const CLOSED = 10
export const RETURNED = 11
export const THREW = 12
export const YIELDED = 13
export const ASK = 14
export const OUTPUT = 15
export const LAST_WORDS = 16
export const START = 17
export const STOP = 18
export const WANT_PARCEL = 19
export const ALL_READY = 20
export const DIED = 21
export const LOAD_FAILED = 22
export const LOST = 23
export const UNHEARD = 24

/** The largest `detail`. As a time it means never, and as a target, the first argument. */
export const MAX_DETAIL = 2 ** 32 - 1
