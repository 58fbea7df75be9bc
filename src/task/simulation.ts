/** Stands in for time and chance, for the executors that start while it is set. */
export interface Simulation {
  /** Virtual milliseconds: 0 or more, and never falling. */
  now(): number
  /** Calls back after `ms`, unless cancelled by the returned function. 0 schedules a poll. */
  setTimer(callback: () => void, ms: number): () => void
  /** Moves the clock on, for a blocking executor that waits for a timer. */
  block(ms: number): void
  /** Which of `count` ready siblings, two or more, is polled next. 0 is the usual one. */
  choose(count: number): number
}

export let simulation: Simulation | undefined

/** Sets the simulation, or ends it. */
export function simulate(next: Simulation | undefined): void {
  simulation = next
}
