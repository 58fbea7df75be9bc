import { watchSignals } from '../signals.js'

// The map is not weak, which is slow to collect, since every call comes to an end.
// The newest goes first, because cancelling a running call frees its thread for a queued one.
export const { watch, unwatch } = watchSignals(new Map(), 'newest first')
