// Counts the polls that tasks take: n suspensions take n + 1.

import { Channel, FakeSource, runAsync, runLoop, runTask, sleep } from 'wakepool'

async function show(executor, task) {
  const { value, polls } = await executor(task)
  console.log(executor.name.padEnd(9), value.padEnd(8), polls === 1 ? '1 poll' : `${polls} polls`)
}

const channel = new Channel()

function* read() {
  yield* new FakeSource({ remaining: 2, name: 'network', channel })
  yield* channel.send('read-complete')
  return 'read'
}

await show(runTask, new FakeSource({ remaining: 1, name: 'cache', channel }))
await show(runTask, new FakeSource({ remaining: 4, name: 'disk', channel }))
await show(runTask, read)
// Nothing polls this one, so it sends nothing.
new FakeSource({ remaining: 0, name: 'unused', channel })
console.log('records  ', channel.drain().sort().join(', '))

// A source that wakes itself costs the same on every executor.
for (const executor of [runTask, runLoop, runAsync]) {
  await show(executor, new FakeSource({ remaining: 3, name: 'socket' }))
}

await show(runTask, function* () {
  return 'instant'
})

// A timer does not: runTask parks until it fires, and runLoop keeps asking.
function* timer() {
  yield* sleep(100)
  return 'timer'
}
await show(runTask, timer)
await show(runLoop, timer)
