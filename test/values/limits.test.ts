import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { ThreadPool } from 'wakepool'
import { assertSame } from './same.js'
import { endless, nest, pool, WAYS } from './trip.js'

class TaggedLink {
  constructor(next) {
    this.next = next
  }
  get [Symbol.toStringTag]() {
    return 'TaggedLink'
  }
}

function chain(length, link) {
  let value = null
  for (let i = 0; i < length; i++) value = link(value)
  return value
}

describe.each(WAYS)('through $name', ({ name, roundTrip, failure }) => {
  async function expectRefusal(reason, target, args = []) {
    const error = await failure(target, args)
    expect(error.name).toBe('DataCloneError')
    expect(error.message).toMatch(reason)
    expect(await roundTrip({ still: ['works'] })).toEqual({ still: ['works'] })
  }

  test.each([1000, 100_000])('%i levels of nesting arrive', async (levels) => {
    const value = nest('core', levels)
    assertSame(await roundTrip(value), value)
  })

  test('a chain of 2,000 causes arrives', async () => {
    let error = await roundTrip(chain(2000, (cause) => new Error('link', { cause })))
    let length = 0
    for (; error !== null; error = error.cause) length++
    expect(length).toBe(2000)
  })

  test('a million levels are refused, in either direction', async () => {
    await expectRefusal(/too deeply/, 'echo', [chain(1e6, (inner) => [inner])])
    await expectRefusal(/too deeply/, 'echo', [chain(1e6, (next) => new TaggedLink(next))])
    await expectRefusal(/too deeply/, () => {
      let value = {}
      for (let i = 0; i < 1e6; i++) value = { value }
      return value
    })
  })

  test('getters that nest without end are refused', async () => {
    await expectRefusal(/too deeply/, 'echo', [endless()])
  })

  test('a sparse array of length 4e9 arrives', async () => {
    const sparse = Object.assign([1], { 3e9: 2, length: 4e9 })
    const result = await roundTrip(sparse)
    expect([result.length, Object.entries(result)]).toEqual([4e9, Object.entries(sparse)])
  })

  test('a message over 2 GiB is refused, in either direction', async () => {
    const { buffer } = new Uint8Array(2 ** 28)
    const views = Array.from({ length: 9 }, () => new Uint8Array(buffer, 1))
    await expectRefusal(/2 GiB/, 'echo', [views])
    await expectRefusal(/2 GiB/, 'echo', [Array(1e6).fill('x'.repeat(3000))])
    await expectRefusal(/2 GiB/, 'echo', [Array(1100).fill('ж'.repeat(1e6))])
    await expectRefusal(/2 GiB/, () => Array(3000).fill('x'.repeat(1e6)))
  })

  test.each(['bytes', 'text'])(
    '100 MB of %s take memory in proportion, and give it back',
    (kind) => {
      const script = fileURLToPath(new URL('./large.mjs', import.meta.url))
      const args = ['--expose-gc', script, name, kind]
      const output = execFileSync(process.execPath, args, { encoding: 'utf8', timeout: 180_000 })
      const { peak, kept } = JSON.parse(output)
      expect(peak).toBeLessThan(10 * 100)
      expect(kept).toBeLessThan(20)
    },
  )
})

test('an array of more than 2 ** 25 numbers arrives', async () => {
  const part = Array.from({ length: 2 ** 20 + 1 }, (_, i) => i)
  const numbers = part.concat(...Array(31).fill(part))
  const summarise = (array) => [array.length, array.findIndex((n, i) => n !== i % (2 ** 20 + 1))]
  expect(await pool.run(summarise, [numbers])).toEqual([numbers.length, -1])
})

test('deep nesting needs little of the stack, on either thread', async () => {
  const value = nest('core', 5000)
  const small = new ThreadPool({ threads: 1, resourceLimits: { stackSizeMb: 0.5 } })
  assertSame(await small.run((inner) => inner, [value]), value)
  await small.close()

  let deepest = 0
  const descend = (levels, then) =>
    levels === 0 ? then() : (deepest++, [descend(levels - 1, then)][0])
  expect(() => descend(Infinity)).toThrow(RangeError)
  assertSame(
    descend(Math.floor(deepest * 0.8), () => pool.runSync('echo', [value])),
    value,
  )
})
