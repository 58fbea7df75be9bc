// Calls the binding's exports at random: mostly with the declared types, so that calls get past
// the conversions, and with handles that are sometimes live.

import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import * as fc from 'fast-check'

const binding = { ...createRequire(import.meta.url)('../native/binding.js') }
// Each `raw` export returns a function, which is tried as if it were exported in its place.
for (const name in binding) if (name.startsWith('raw')) binding[name] = binding[name]()
const declarations = readFileSync(
  new URL('../native/binding.d.ts', import.meta.url),
  'utf8',
).replace(/(raw\w+)\(\): (.*) =>/g, '$1$2:')

const detached = new Uint8Array(64)
structuredClone(detached, { transfer: [detached.buffer] })
const numbers = [-1, 0.5, NaN, Infinity, 1e300, 2 ** 32 - 1, 0x180]
const others = [null, undefined, 'text', 1n, Symbol(), {}, [], new SharedArrayBuffer(8)]
const odd = fc.constantFrom(...numbers, ...others, detached, detached.buffer)

const config = {
  threads: 2,
  concurrency: 1,
  maxQueue: Infinity,
  idleTimeout: NaN,
  minThreads: 9,
  grace: 1e300,
  stopsThreads: true,
  isActor: false,
  hasTeardown: false,
  recycleCalls: Infinity,
  recycleBytes: Infinity,
}
const enums = [...declarations.matchAll(/enum (\w+) {([^}]*)}/g)].map(([, name, members]) => [
  name,
  fc.constantFrom(...members.match(/(?<== )-?\d+(?=,)/g).map(Number)),
])
const byType = {
  ...Object.fromEntries(enums),
  object: fc.constant(null).map(() => ({})),
  number: fc.oneof({ arbitrary: fc.nat(2), weight: 4 }, { arbitrary: fc.nat(30), weight: 1 }),
  boolean: fc.boolean(),
  string: fc.string(),
  ArrayBuffer: fc.constantFrom(0, 8, 4096).map((size) => new ArrayBuffer(size)),
  Uint8Array: fc.uint8Array(),
  PoolConfig: fc.constantFrom(
    config,
    { ...config, threads: 0 },
    { ...config, maxQueue: -1, idleTimeout: 0, minThreads: 0, grace: 0, recycleCalls: 2 },
    { ...config, concurrency: Infinity, isActor: true, stopsThreads: false },
  ),
}

// Small numbers alone would seldom reach a pool with a worker that runs a call. So a parameter
// with one of these names is usually given the latest such handle or id.
const latest = {}
const often = (name) =>
  fc.oneof({ arbitrary: fc.constant({ latest: name }), weight: 4 }, byType.number)
const byName = { flags: fc.oneof(fc.nat(3), fc.nat(2 ** 12 - 1)) }
for (const name of ['inbox', 'pool', 'owner', 'caller', 'worker', 'call', 'map']) {
  byName[name] = often(name)
}
byName.parent = byName.stream = byName.blockedIn = byName.call

function startPool(concurrency) {
  const inbox = binding.inboxOpen()
  const { owner, nativeId: pool } = binding.poolCreate(inbox, { ...config, concurrency })
  binding.ownerReady(owner)
  const worker = binding.workerAttach(binding.inboxOpen(), pool, binding.ownerNextStart(owner))
  binding.workerLoaded(worker)
  Object.assign(latest, { inbox, pool, owner, worker, caller: binding.callerOpen(inbox, pool) })
}

const argument = ([, name, type]) =>
  fc.oneof(
    { arbitrary: byName[name] ?? byType[type] ?? fc.constant(() => {}), weight: 9 },
    { arbitrary: odd, weight: 1 },
  )

const calls = [...declarations.matchAll(/function (\w+)\((.*)\):/g)].map(([, name, parameters]) => {
  const args = [...parameters.matchAll(/(\w+)\??: (\w+|\()/g)].map(argument)
  return fc.tuple(fc.constant(name), fc.tuple(...args))
})

const [returned, threw] = [new Set(), new Set()]
const steps = await fc.sample(fc.oneof(...calls), {
  seed: Number(process.argv[1]),
  numRuns: 12_000,
})
for (const [step, [name, args]] of steps.entries()) {
  if (step % 200 === 0) startPool(step % 400 ? 1 : Infinity)
  try {
    const result = binding[name](...args.map((it) => latest[it?.latest] ?? it))
    returned.add(name)
    if (/rawSubmit|callerSplit/.test(name) && result > 0) latest.call = result
    if (name === 'callerMap' && result > 0) latest.map = result
  } catch (error) {
    if (!error.message) throw new Error(`${name} gave no reason`, { cause: error })
    threw.add(name)
  }
}

// An inbox that listens may hold the event loop. The last one opened has the highest handle.
for (let inbox = binding.inboxOpen(); inbox >= 0; inbox--) binding.inboxListen(inbox, null)

const exported = Object.values(binding).filter((value) => typeof value === 'function').length
console.log(
  JSON.stringify({ exported, declared: calls.length, returned: returned.size, threw: threw.size }),
)
