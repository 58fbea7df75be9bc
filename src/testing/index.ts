export { explore, replay } from './explore.js'
export type {
  Body,
  Exploration,
  ExploreOptions,
  RaceError,
  Sim,
  TraceEvent,
  Wrapped,
} from './types.js'
export { withCall, type WithCallOptions } from './with-call.js'
