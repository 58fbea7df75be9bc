import type { MessagePort } from 'node:worker_threads'
import type { Encoded } from '../codec/index.js'
import { native } from '../native.js'
import { ownBell } from '../reactor.js'
import type { Boot } from '../wire/boot.js'
import { Inbound } from '../wire/inbound.js'
import { stage, weigh } from '../wire/outbound.js'

const seatFinish = native.seatFinisher()

/** This thread's way to its pool. A method that throws has sent nothing. */
export class Link {
  readonly seat: number
  readonly inbound = new Inbound()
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

  /** Has the next message written to `inbound`, and returns what its `filled` takes. */
  next(takeCalls: boolean): number {
    return native.seatNext(this.seat, this.inbound.buffer, takeCalls)
  }

  /** Ends a call, and goes on as `next` does. */
  finish(kind: number, call: number, encoded: Encoded): number {
    const tag = stage(kind, encoded, this.port)
    const { buffer, length } = encoded
    return seatFinish(this.seat, tag, weigh(encoded), length, call, buffer, this.inbound.buffer)
  }

  /** Sends a stream's value, and returns what the stream does next. */
  yield(kind: number, call: number, encoded: Encoded): number {
    const tag = stage(kind, encoded, this.port)
    return native.seatYield(this.seat, tag, call, weigh(encoded), encoded.buffer, encoded.length)
  }
}
