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
export { SharedMap } from './shared-map.js'
export type { ActorHandle, PoolHandle } from './call/handle.js'
export type {
  BroadcastOptions,
  CallOptions,
  MapOptions,
  Settled,
  SplitOptions,
} from './call/types.js'
export { Actor, type ActorOptions } from './pool/actor.js'
export { ThreadPool } from './pool/thread-pool.js'
export type { CloseOptions, Percentiles, PoolStats, ThreadPoolOptions } from './pool/types.js'
export { type CurrentCall, currentCall, move } from './worker/current.js'
