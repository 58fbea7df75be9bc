import { MessageChannel, receiveMessageOnPort, type Transferable } from 'node:worker_threads'

/** Kept, because a closed channel is freed only when the event loop turns. */
let channel: MessageChannel | undefined

/** As `structuredClone`, which some test environments take away. */
export function clone<T>(value: T, transfer: readonly Transferable[] = []): T {
  const { port1, port2 } = (channel ??= new MessageChannel())
  port1.postMessage(value, transfer as Transferable[])
  // Ours is the last message. A clone that overflowed the stack may have left its own before it.
  let last
  for (let next; (next = receiveMessageOnPort(port2)) !== undefined;) last = next
  return last!.message
}
