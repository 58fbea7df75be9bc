import type { MessagePort } from 'node:worker_threads'
import type { Encoded } from '../codec/index.js'
import { native } from '../native.js'
import { ownBell } from '../reactor.js'
import type { Boot } from '../wire/boot.js'
import { stage, weigh } from '../wire/outbound.js'

/** This thread's way to its pool. A method that throws has sent nothing. */
export class Link {
  readonly seat: number
  readonly port: MessagePort
  readonly callPort: MessagePort

  constructor({ ticket, worker, port, callPort }: Boot) {
    this.seat = native.seatTake(ticket, worker, ownBell())
    this.port = port
    this.callPort = callPort
    callPort.postMessage('seated')
  }

  tell(kind: number, call: number, detail: number, encoded: Encoded): void {
    const tag = stage(kind, encoded, this.port)
    native.seatTell(this.seat, tag, call, detail, encoded.buffer, encoded.length)
  }

  /** Ends a call. Returns whether the next message has been taken, and must be read now. */
  finish(kind: number, call: number, encoded: Encoded): boolean {
    const tag = stage(kind, encoded, this.port)
    return native.seatFinish(this.seat, tag, call, weigh(encoded), encoded.buffer, encoded.length)
  }

  /** Sends a stream's value, and returns what the stream does next. */
  yield(kind: number, call: number, encoded: Encoded): number {
    const tag = stage(kind, encoded, this.port)
    return native.seatYield(this.seat, tag, call, weigh(encoded), encoded.buffer, encoded.length)
  }
}
