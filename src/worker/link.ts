// This thread's place in its pool. `boot.ts` fills it in before anything else here runs.

export const link = {
  /** The native `WorkerHandle`. */
  worker: -1,
  nativeId: 0,
  /** The owner's thread. */
  owner: 0,
}
