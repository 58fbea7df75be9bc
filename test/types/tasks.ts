// Compiled, never run.

import { expectTypeOf } from 'vitest'
import { all, Channel, FakeSource, fromPromise, group, PENDING, pollFn, race } from 'wakepool'
import { runAsync, runLoop, runTask, sleep, timeout, yieldNow } from 'wakepool'
import type { Child, Outcome, Task } from 'wakepool'

const disk = () => new FakeSource({ remaining: 1, name: 'disk' })

function* count() {
  yield* sleep(1)
  yield* yieldNow()
  return (yield* disk()).length
}

function* double(n: number): Task<number> {
  return n === 0 ? 0 : 2 + (yield* double(n - 1))
}

expectTypeOf(runTask(disk())).toEqualTypeOf<Outcome<string>>()
expectTypeOf(runLoop(count).value).toEqualTypeOf<number>()
expectTypeOf(runAsync(double(2))).toEqualTypeOf<Promise<Outcome<number>>>()

expectTypeOf(runTask(all([disk(), count, sleep(1)])).value).toEqualTypeOf<[string, number, void]>()
expectTypeOf(runTask(all([1, 2].map(double))).value).toEqualTypeOf<number[]>()
expectTypeOf(runTask(all(new Set([disk()]))).value).toEqualTypeOf<string[]>()
expectTypeOf(runTask(race([disk(), count()])).value).toEqualTypeOf<string | number>()
expectTypeOf(timeout(count, { ms: 5 })).toEqualTypeOf<Task<number>>()
expectTypeOf(fromPromise(async (signal) => signal.aborted)).toEqualTypeOf<Task<boolean>>()
expectTypeOf(pollFn(() => (Math.random() < 0.5 ? PENDING : Date.now()))).toEqualTypeOf<
  Task<number>
>()

const grouped = group(function* (g) {
  const child = g.spawn(count)
  expectTypeOf(child).toEqualTypeOf<Child<number>>()
  return { counted: yield* child }
})
expectTypeOf(grouped).toEqualTypeOf<Task<{ counted: number }>>()

const numbers = new Channel<number>(4)
expectTypeOf(numbers.receive()).toEqualTypeOf<Task<number>>()
expectTypeOf(numbers.drain()).toEqualTypeOf<number[]>()
new FakeSource({ remaining: 1, name: 'a', channel: new Channel() })
new FakeSource({ remaining: 1, name: 'a', channel: new Channel<string | number>() })

// @ts-expect-error: the channel holds numbers
numbers.send('text')
// @ts-expect-error: a source sends a string
new FakeSource({ remaining: 1, name: 'a', channel: numbers })
// @ts-expect-error: a source needs a name
new FakeSource({ remaining: 1 })
// @ts-expect-error: remaining can only be read
disk().remaining = 2
// @ts-expect-error: polling is the executor's job
disk().poll()
// @ts-expect-error: a promise is not a task
runTask(Promise.resolve(1))
// @ts-expect-error: nor is an async function
runAsync(async () => 1)
// @ts-expect-error: nothing would give the parameter
runTask(double)
// @ts-expect-error: nor here
all([double])
// @ts-expect-error: a timeout needs a limit
timeout(count, {})
// @ts-expect-error: fromPromise takes a function
fromPromise(Promise.resolve(1))

function* yieldsData() {
  yield 1
}
function* forgetsTheStar() {
  yield sleep(1)
}
// @ts-expect-error: a task does not yield data
runTask(yieldsData)
// @ts-expect-error: nor another task
runTask(forgetsTheStar)
