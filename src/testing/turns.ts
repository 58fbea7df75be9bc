// Each virtual turn needs a real macrotask, so that ticks and microtasks run before the next in
// Node's own order. Node runs them between any two immediates, so turns are taken in batches of
// immediates. Between batches, the event loop serves the rest of the process.
//
// A body may also queue real immediates, through a `setImmediate` that was captured before the
// exploration, as many packages do. Those must come before the next virtual event. No public API
// shows them, so this reads the links of Node's queue. outcomes.test.ts fails if those change.

import { setImmediate } from '../clock.js'

const BATCH = 128
/** The longest chain of real immediates to wait for. A longer one may be waiting for an event. */
const MAX_CHAIN = 100

interface Driver {
  /** Returns false to get no more calls. Must not throw. */
  takeTurn(): boolean
  /** Until `resume` or `takeTurn`, the code that runs is not the body's. */
  pause(): void
  resume(): void
}

/** An immediate at the front of Node's queue. Any that the body queues come right behind it. */
class Marker {
  onReached: (() => void) | undefined = undefined
  private readonly immediate = setImmediate(() => this.onReached?.()) as { _idleNext?: unknown }

  get hasFollowers(): boolean {
    return Boolean(this.immediate._idleNext)
  }
}

export function takeTurns(driver: Driver): void {
  let left = BATCH
  let marker: Marker | undefined
  function turn(): void {
    if (left === 0) return
    marker ??= new Marker()
    if (marker.hasFollowers) {
      left = 0
      driver.pause()
      runFollowers(driver, marker, MAX_CHAIN)
    } else if (--left === 0) {
      driver.pause()
      takeTurns(driver)
    } else if (!driver.takeTurn()) {
      left = 0
    }
  }
  for (let i = 0; i < BATCH; i++) setImmediate(turn)
}

/** Lets the immediates behind `marker` run as the body's code, and then those that they queue. */
function runFollowers(driver: Driver, marker: Marker, links: number): void {
  let next: Marker
  marker.onReached = () => {
    driver.resume()
    next = new Marker()
  }
  setImmediate(() => {
    driver.pause()
    if (next.hasFollowers && links > 0) return runFollowers(driver, next, links - 1)
    next.onReached = driver.resume
    takeTurns(driver)
  })
}
