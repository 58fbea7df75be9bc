// Random trees of tasks, held against a model that knows nothing of wakes or queues.

import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { all, group, PENDING, pollFn, race, timeout, yieldNow } from 'wakepool'
import { attempt, executors, source } from './helpers.js'

const { tree } = fc.letrec((tie) => {
  const children = (minLength) => fc.array(tie('tree'), { minLength, maxLength: 3 })
  const node = (kind, fields) => fc.record({ kind: fc.constant(kind), ...fields })
  const leaf = { waits: fc.nat(4), name: fc.stringMatching(/^[a-z]{3}$/) }
  return {
    tree: fc.oneof(
      { maxDepth: 5, depthSize: 'large' },
      fc.oneof(node('source', leaf), node('pollFn', leaf), node('yields', leaf)),
      node('fail', leaf),
      node('sequence', { children: children(0) }),
      node('all', { children: children(0) }),
      node('race', { children: children(1) }),
      node('group', { children: children(0) }),
      node('timeout', { child: tie('tree'), polls: fc.integer({ min: 1, max: 6 }) }),
      node('attempt', { child: tie('tree') }),
    ),
  }
})

/** How a tree ends: whether it fails, with what, and after how many pending polls. */
function predict(node) {
  const parts = node.children?.map(predict)
  // Within one poll children go in order, and this sort is stable.
  const first = (some) => some.toSorted((a, b) => a.waits - b.waits)[0]
  switch (node.kind) {
    case 'sequence': {
      let waits = 0
      for (const part of parts) {
        waits += part.waits
        if (part.fails) return { ...part, waits }
      }
      return { fails: false, result: parts.map((part) => part.result), waits }
    }
    case 'all':
    case 'group': {
      const waits = Math.max(0, ...parts.map((part) => part.waits))
      const result = parts.map((part) => part.result)
      return first(parts.filter((part) => part.fails)) ?? { fails: false, result, waits }
    }
    case 'race':
      return first(parts)
    case 'timeout': {
      const part = predict(node.child)
      if (part.waits < node.polls) return part
      return { fails: true, result: 'ERR_WAKEPOOL_TIMEOUT', waits: node.polls - 1 }
    }
    case 'attempt':
      return { ...predict(node.child), fails: false }
    default:
      return { fails: node.kind === 'fail', result: node.name, waits: node.waits }
  }
}

/** Each task that starts adds its history to `lives`: p for a poll, then e or d for end or drop. */
function build(node, lives) {
  const life = { history: '' }
  const children = () => node.children.map((child) => build(child, lives))
  function* watched(task) {
    lives.push(life)
    let ending = 'd'
    try {
      const value = yield* task()
      ending = 'e'
      return value
    } catch (error) {
      ending = 'e'
      throw error.code ?? error
    } finally {
      life.history += ending
    }
  }
  const builders = {
    source: () => watched(() => source(node.waits, node.name)),
    pollFn() {
      let { waits } = node
      const poll = (waker) => {
        if (life.history === '') lives.push(life)
        life.history += waits === 0 ? 'pe' : 'p'
        return waits-- === 0 ? node.name : (waker.wake(), PENDING)
      }
      return pollFn(poll, () => (life.history += 'd'))
    },
    yields: () =>
      watched(function* () {
        for (let i = 0; i < node.waits; i++) {
          yield* yieldNow()
          life.history += 'p'
        }
        return node.name
      }),
    fail: () =>
      watched(function* () {
        throw yield* source(node.waits, node.name)
      }),
    sequence: () =>
      watched(function* () {
        const values = []
        for (const child of children()) values.push(yield* child)
        return values
      }),
    all: () => all(children()),
    race: () => race(children()),
    group: () =>
      group(function* (g) {
        const values = []
        for (const child of children().map(g.spawn)) values.push(yield* child)
        return values
      }),
    timeout: () => watched(() => timeout(build(node.child, lives), { polls: node.polls })),
    attempt: () => attempt(build(node.child, lives)),
  }
  return builders[node.kind]()
}

test.each(executors)(
  '%s agrees with the model, and ends or drops each task once',
  async (_, run) => {
    let drops = 0
    const property = fc.asyncProperty(tree, async (root) => {
      const lives = []
      const { value, polls } = await run(function* () {
        try {
          return { fails: false, result: yield* build(root, lives) }
        } catch (result) {
          return { fails: true, result }
        }
      })
      expect({ ...value, waits: polls - 1 }).toEqual(predict(root))
      await new Promise(setImmediate)
      for (const { history } of lives) expect(history).toMatch(/^p*[ed]$/)
      drops += lives.filter(({ history }) => history.endsWith('d')).length
    })
    await fc.assert(property, { seed: 4, numRuns: 2000 })
    expect(drops).toBeGreaterThan(500)
  },
)
