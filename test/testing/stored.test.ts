// Users store schedule strings. If one of these fails, do not record it again: mend the code, or
// make the change part of a new version.

import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { observe } from './stored/observe.mjs'

describe.each(['v1', 'v2'])('stored %s schedules replay as they did', (version) => {
  const text = readFileSync(new URL(`stored/${version}.jsonl`, import.meta.url), 'utf8')
  const records = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

  test.each(Object.entries(Object.groupBy(records, ({ name }) => name)))('%s', async (_, group) => {
    for (const { name, schedule, outcome, trace, notes } of group) {
      expect(await observe(name, schedule), schedule).toEqual({ outcome, trace, notes })
    }
  })
})
