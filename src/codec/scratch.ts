// The memory that messages are written into.

/** `Buffer`'s direct methods skip the look-up of an encoding by name. */
export interface ScratchBytes extends Buffer {
  latin1Write(text: string, offset: number, size: number): number
  ucs2Write(text: string, offset: number, size: number): number
  latin1Slice(start: number, end: number): string
  ucs2Slice(start: number, end: number): string
}

/** What an encoder starts with, and the most that it keeps between messages. */
export const FIRST_CAPACITY = 16 * 1024
export const KEPT_CAPACITY = 256 * 1024
/** Fresh pages are slow, so up to this size a scratch is reused until the collector takes it. */
const SPARE_CAPACITY = 32 * 1024 * 1024

/**
 * The target of a `WeakRef` lives until the event loop turns, which it never does between blocking
 * calls. So there is one target, and a scratch that it lets go of can be collected at once.
 */
let spare: WeakRef<{ bytes: ScratchBytes | undefined }> | undefined

/** Uninitialised memory of at least this size. */
export function allocate(capacity: number): ScratchBytes {
  const holder = capacity > KEPT_CAPACITY ? spare?.deref() : undefined
  const bytes = holder?.bytes
  if (bytes === undefined || bytes.length < capacity) {
    return Buffer.allocUnsafeSlow(capacity) as ScratchBytes
  }
  holder!.bytes = undefined
  return bytes
}

/** Gives up a scratch that is too large to keep. */
export function release(bytes: ScratchBytes): void {
  if (bytes.length > SPARE_CAPACITY) return
  const holder = spare?.deref()
  if (holder === undefined) spare = new WeakRef({ bytes })
  else holder.bytes = bytes
}
