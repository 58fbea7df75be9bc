// Calls the binding's exports at random: mostly with the declared types, so that calls get past
// the conversions, and with handles that are sometimes live.

import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import * as fc from 'fast-check'

const binding = { ...createRequire(import.meta.url)('../native/binding.js') }
// Two functions are returned by others, and are tried as if they were exported in their place.
binding.poolSubmitter = binding.poolSubmitter()
binding.seatFinisher = binding.seatFinisher()
const declarations = readFileSync(
  new URL('../native/binding.d.ts', import.meta.url),
  'utf8',
).replace(/(poolSubmitter|seatFinisher)\(\): (.*) =>/g, '$1$2:')

const detached = new Uint8Array(64)
structuredClone(detached, { transfer: [detached.buffer] })
const numbers = [-1, 0.5, NaN, Infinity, 1e300, 2 ** 32 - 1, 0x180]
const others = [null, undefined, 'text', 1n, Symbol(), {}, [], new SharedArrayBuffer(8)]
const odd = fc.constantFrom(...numbers, ...others, detached, detached.buffer)

const config = {
  threads: 2,
  concurrency: 1,
  maxQueue: -1,
  idleTimeout: NaN,
  minThreads: 9,
  grace: 1e300,
  evicts: true,
  stateful: false,
}
const byType = {
  number: fc.oneof({ arbitrary: fc.nat(2), weight: 4 }, { arbitrary: fc.nat(30), weight: 1 }),
  boolean: fc.boolean(),
  string: fc.string(),
  ArrayBuffer: fc.constantFrom(0, 8, 4096).map((size) => new ArrayBuffer(size)),
  Uint8Array: fc.uint8Array(),
  PoolConfig: fc.constantFrom(
    config,
    { ...config, threads: 0 },
    { ...config, concurrency: Infinity, stateful: true },
  ),
}
const argument = (type) =>
  fc.oneof(
    { arbitrary: byType[type] ?? fc.constant(() => {}), weight: 9 },
    { arbitrary: odd, weight: 1 },
  )

const calls = [...declarations.matchAll(/function (\w+)\((.*)\):/g)].map(([, name, parameters]) => {
  const types = [...parameters.matchAll(/: (\w+|\()/g)].map(([, type]) => type)
  return fc.tuple(fc.constant(name), fc.tuple(...types.map(argument)))
})

const [returned, threw] = [new Set(), new Set()]
for (const [name, args] of await fc.sample(fc.oneof(...calls), {
  seed: Number(process.argv[1]),
  numRuns: 8000,
})) {
  try {
    binding[name](...args)
    returned.add(name)
  } catch (error) {
    if (!error.message) throw new Error(`${name} gave no reason`, { cause: error })
    threw.add(name)
  }
}

const exported = Object.values(binding).filter((value) => typeof value === 'function').length
console.log(
  JSON.stringify({ exported, declared: calls.length, returned: returned.size, threw: threw.size }),
)
