// Prints schedules of the current version, with what each gives. Run it once for a new version:
//   node test/testing/stored/record.mjs > test/testing/stored/v3.jsonl

import { explore } from 'wakepool/testing'
import * as bodies from './bodies.mjs'
import { observe } from './observe.mjs'

const scheduleOf = (exploration) =>
  exploration.then(
    () => undefined,
    (error) => error.schedule,
  )

/** A failure that does not repeat is reported unshrunk, which gives any run's own schedule. */
function nthSchedule(body, nth, options) {
  let runs = 0
  async function failOnce(sim) {
    const fails = ++runs === nth
    await body(sim).catch(() => {})
    if (fails) throw new Error('this one')
  }
  return scheduleOf(explore(failOnce, options))
}

for (const [name, program] of Object.entries(bodies)) {
  const body = (sim) => program(sim, () => {})
  const found = new Map()
  for (const [seed, nth] of [1, 2, 4, 5, 8, 10].entries()) {
    const maxSteps = seed % 3 === 2 ? 150 + 900 * (seed % 2) : undefined
    found.set(await nthSchedule(body, nth, { seed, maxSteps }), 'random')
    found.set(await nthSchedule(body, nth ** 2, { exhaustive: true }), 'exhaustive')
    found.set(await scheduleOf(explore(body, { seed, maxSteps })), 'shrunk')
  }
  found.delete(undefined)
  for (const [schedule, from] of found) {
    console.log(JSON.stringify({ name, from, schedule, ...(await observe(name, schedule)) }))
  }
}
