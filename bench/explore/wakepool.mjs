import { explore } from 'wakepool/testing'

/** How many schedules were tried, and whether the last failed. */
export function search(body, runs, seed) {
  return explore(body, { runs, seed }).then(
    (result) => ({ runs: result.runs, failed: false }),
    (error) => {
      if (error.code !== 'ERR_WAKEPOOL_RACE') throw error
      return { runs: error.runs, failed: true }
    },
  )
}
