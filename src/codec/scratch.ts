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
export const KEPT_CAPACITY = 2 * 1024 * 1024

/** Uninitialised memory. */
export function allocate(capacity: number): ScratchBytes {
  return Buffer.allocUnsafeSlow(capacity) as ScratchBytes
}
