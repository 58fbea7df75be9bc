import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'

export const root = fileURLToPath(new URL('../..', import.meta.url))

export const delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
export const labels = (error) => error.trace.map((event) => event.label)
export const choicesIn = (schedule) => schedule.match(/\d+=\d+/g) ?? []

/** The error of an exploration that must fail. */
export async function raceOf(exploration) {
  const error = await exploration.then(
    () => expect.unreachable('no failure was found'),
    (error) => error,
  )
  expect(error.code, error.stack).toBe('ERR_WAKEPOOL_RACE')
  return error
}

/** Runs an ES module's source in a new process, which must exit 0, and returns what it printed. */
export function inProcess(source) {
  const args = ['--input-type=module', '--eval', source]
  const child = spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8', timeout: 50_000 })
  expect(child.status, child.stdout + child.stderr).toBe(0)
  return child.stdout.trim()
}
