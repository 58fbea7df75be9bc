export { WakepoolError, type WakepoolErrorCode } from './errors.js'
