// Writes what this thread's workers have written to their `stdout` and `stderr`.

import type { Terminal } from '../message/boot.js'
import type { Frame } from '../message/frame.js'
import { on } from '../message/inbox.js'
import { inbox } from '../message/thread.js'
import { native } from '../native.js'

const RELIEF = ['drain', 'close']
const full = new Set<NodeJS.WriteStream>()

export function terminals(): (Terminal | undefined)[] {
  return [process.stdout, process.stderr].map((stream) => {
    if (!stream.isTTY) return undefined
    return { columns: stream.columns, rows: stream.rows, colorDepth: stream.getColorDepth?.() ?? 1 }
  })
}

function write(frame: Frame): void {
  const stream = frame.field(0) === 1 ? process.stdout : process.stderr
  stream.write(frame.value() as string | Uint8Array)
  if (!stream.writableNeedDrain || full.has(stream)) return
  const relieve = (): void => {
    for (const event of RELIEF) stream.off(event, relieve)
    full.delete(stream)
    native.inboxSetOutputFull(inbox, full.size > 0)
  }
  for (const event of RELIEF) stream.on(event, relieve)
  full.add(stream)
  native.inboxSetOutputFull(inbox, true)
}

on(native.FrameKind.Output, write)
