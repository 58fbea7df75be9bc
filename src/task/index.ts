export { runAsync, type RunAsyncOptions } from './async.js'
export { runLoop, runTask } from './blocking.js'
export { Channel } from './channel.js'
export { all, race, timeout, type TimeoutOptions } from './combinators.js'
export { FakeSource, type FakeSourceOptions } from './fake-source.js'
export { group, type Child, type Group } from './group.js'
export { fromPromise, pollFn, sleep, yieldNow, type Waker } from './leaves.js'
export { isBlocking } from './poll.js'
export { simulate, type Simulation } from './simulation.js'
export { keepStack } from './stack.js'
export {
  isTask,
  PENDING,
  tagOf,
  type Outcome,
  type Suspension,
  type Task,
  type TaskLike,
} from './task.js'
