type Kind =
  | 'CLOSED'
  | 'QUEUE_FULL'
  | 'LOAD'
  | 'NO_EXPORT'
  | 'WORKER_DIED'
  | 'TIMEOUT'
  | 'CANCELLED'
  | 'DEADLOCK'
  | 'NEEDS_EVENT_LOOP'
  | 'SUSPENDED_IN_DROP'
  | 'RACE'

/** Every `code` that a {@link WakepoolError} can have. */
export type WakepoolErrorCode = `ERR_WAKEPOOL_${Kind}`

/** A failure of wakepool's own, as against one that your code threw. Branch on its `code`. */
export class WakepoolError extends Error {
  /** Which failure this is. */
  readonly code: WakepoolErrorCode
  /** With `ERR_WAKEPOOL_WORKER_DIED`, the thread's exit code where it is known. */
  declare readonly exitCode?: number

  /** wakepool makes these itself. */
  constructor(code: WakepoolErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options)
    this.code = code
  }

  static {
    Object.defineProperty(this.prototype, 'name', {
      value: 'WakepoolError',
      writable: true,
      configurable: true,
    })
  }
}
