export { WakepoolError, type WakepoolErrorCode } from './errors.js'
export {
  all,
  Channel,
  FakeSource,
  fromPromise,
  group,
  PENDING,
  pollFn,
  race,
  runAsync,
  runLoop,
  runTask,
  sleep,
  timeout,
  yieldNow,
} from './task/index.js'
export type {
  Child,
  FakeSourceOptions,
  Group,
  Outcome,
  RunAsyncOptions,
  Suspension,
  Task,
  TaskLike,
  TimeoutOptions,
  Waker,
} from './task/index.js'
