// Writes values from a stack on the heap. The encoder turns to it for deep values, which would
// overflow the thread's stack, and for errors, whose parts it may have to take back.
//
// An error is pruned: what cannot be sent is left out of it, and out of the plain objects and
// arrays that it leads to. Any other container that holds such a thing is left out whole.

import * as Tag from './format.js'
import { OMITTED } from './properties.js'
import { cannotSend, describe, isOverLimit, MAX_DEPTH, tooDeep } from './refusal.js'
import type { Writer } from './writer.js'

interface Output extends Writer {
  value(value: unknown): void
}

/** One container whose values are being written. */
interface Frame {
  readonly values: readonly unknown[]
  next: number
  /** The container, if its values may be left out. */
  readonly prunable: object | undefined
  readonly isError: boolean
  /** Takes back the latest value of a prunable container. */
  undo: (() => void) | undefined
}

export class Walk {
  private readonly out: Output
  private readonly frames: Frame[] = []
  /** Values that were left out, and are not tried again. */
  private omitted: Set<unknown> | undefined = undefined
  /** Plain objects and arrays that have lost something. */
  private pruned: Set<object> | undefined = undefined

  constructor(out: Output) {
    this.out = out
  }

  /** Whether the value that is being written is left out if it cannot be sent. */
  get prunes(): boolean {
    return this.frames.at(-1)?.prunable !== undefined
  }

  /** Writes a container's values: now, or next if the walk is under way. */
  add(values: unknown[], prunable: object | undefined, isError: boolean): void {
    const { frames } = this
    if (frames.push({ values, next: 0, prunable, isError, undo: undefined }) > MAX_DEPTH) {
      throw tooDeep()
    }
    if (frames.length > 1) return
    while (frames.length > 0) {
      try {
        this.step(frames[frames.length - 1]!)
      } catch (failure) {
        this.recover(failure)
      }
    }
  }

  /** Hears of a reference to an object. A pruned one may appear only where pruning is allowed. */
  metAgain(object: object): void {
    if (!this.pruned?.has(object)) return
    if (this.prunes) return this.notePruned()
    throw cannotSend(`A part of ${describe(object)}`)
  }

  private step(frame: Frame): void {
    if (frame.next === frame.values.length) return void this.frames.pop()
    const value = frame.values[frame.next++]
    if (frame.prunable !== undefined) {
      const isHole = value === OMITTED && Array.isArray(frame.prunable)
      const hopeless = typeof value === 'function' || (typeof value === 'symbol' && !isHole)
      if (hopeless || this.omitted?.has(value)) return this.omit()
      frame.undo = this.out.checkpoint()
    }
    this.out.value(value)
  }

  /**
   * Leaves out the innermost value that the failure is part of and that may be left out, or throws.
   * Past a limit it is the outermost, or a value without end would be pruned for ever.
   */
  private recover(failure: unknown): void {
    const { frames } = this
    const canUndo = (frame: Frame) => frame.undo !== undefined
    const index = isOverLimit(failure) ? frames.findIndex(canUndo) : frames.findLastIndex(canUndo)
    if (index < 0) throw failure
    frames.length = index + 1
    const { undo, values, next } = frames[index]!
    undo!()
    ;(this.omitted ??= new Set()).add(values[next - 1])
    this.omit()
  }

  private omit(): void {
    this.out.tag(Tag.OMITTED)
    this.notePruned()
  }

  /** Notes the containers between here and the nearest error, which all lack something now. */
  private notePruned(): void {
    for (let i = this.frames.length - 1; !this.frames[i]!.isError; i--) {
      const container = this.frames[i]!.prunable!
      if ((this.pruned ??= new Set()).has(container)) return
      this.pruned.add(container)
    }
  }
}
