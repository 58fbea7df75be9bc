import * as Tag from './format.js'
import { truncated, type Writer } from './writer.js'

/** So few are searched, not hashed. With a `Set`, two shared views take 31% longer to cross. */
const FEW = 8
/** V8 refuses a `Set` of more than 2 ** 24 entries. */
const SET_SIZE = 2 ** 23
/** Room for this many positions is kept between messages. */
const KEPT_POSITIONS = 4096

interface Reference {
  readonly object: object
  /** Where the object's position goes. */
  readonly at: number
}

/**
 * The objects of one message. Most appear only once, so the first visit does the least that it can,
 * and references are pointed at their objects when the message ends.
 */
export class Seen {
  count = 0
  /** The objects in order, until there is a `set`. */
  private readonly few = new Array<object | undefined>(FEW).fill(undefined)
  /** The objects in order: those in `fullSets`, then those in `set`. */
  private set: Set<object> | undefined = undefined
  private fullSets: Set<object>[] | undefined = undefined
  /** Where each object was written, in the same order. */
  private positions = new Int32Array(KEPT_POSITIONS)
  private references: Reference[] | undefined = undefined
  /** What the sets have gained since the first checkpoint. */
  private journal: object[] | undefined = undefined

  /** Says whether the object is new. If it is not, writes a reference to it. */
  visit(object: object, out: Writer): boolean {
    if (this.set === undefined && this.count < FEW ? this.addToFew(object) : this.add(object)) {
      if (this.count === this.positions.length) this.growPositions()
      this.positions[this.count++] = out.position
      return true
    }
    out.tagged32(Tag.REFERENCE, 0)
    ;(this.references ??= []).push({ object, at: out.position - 4 })
    return false
  }

  /** Completes the references, and marks the objects that they point to. */
  link(out: Writer): void {
    if (this.references !== undefined) this.linkAll(this.references, out)
  }

  private linkAll(all: Reference[], out: Writer): void {
    // One set at a time, so that no Map outgrows V8's limit.
    let index = 0
    for (const set of [...(this.fullSets ?? []), this.toSet()]) {
      const targets = new Map<object, number>()
      const references = all.filter(({ object }) => set.has(object))
      for (const { object } of references) targets.set(object, -1)
      for (const object of set) {
        if (targets.has(object)) targets.set(object, this.positions[index]!)
        index++
      }
      for (const { object, at } of references) {
        const position = targets.get(object)!
        out.view.setInt32(at, position, true)
        out.bytes[position]! |= Tag.REFERENCED
      }
    }
  }

  clear(): void {
    if (this.positions.length > KEPT_POSITIONS) this.positions = new Int32Array(KEPT_POSITIONS)
    for (let i = 0; i < FEW && this.few[i] !== undefined; i++) this.few[i] = undefined
    this.set = this.fullSets = this.references = this.journal = undefined
    this.count = 0
  }

  /** Returns a function that forgets the visits from now on. */
  checkpoint(): () => void {
    this.toSet()
    const journal = (this.journal ??= [])
    const [count, entries, references] = [this.count, journal.length, this.references?.length ?? 0]
    return () => {
      for (const object of journal.splice(entries)) {
        if (!this.set!.delete(object)) this.fullSets?.some((set) => set.delete(object))
      }
      this.count = count
      this.references = truncated(this.references, references)
    }
  }

  private addToFew(object: object): boolean {
    const { few, count } = this
    for (let i = 0; i < count; i++) if (few[i] === object) return false
    few[count] = object
    return true
  }

  private toSet(): Set<object> {
    return (this.set ??= new Set(this.few.slice(0, this.count) as object[]))
  }

  private add(object: object): boolean {
    const set = this.set ?? this.toSet()
    if (this.fullSets !== undefined && anyHas(this.fullSets, object)) return false
    const size = set.size
    if (set.add(object).size === size) return false
    this.journal?.push(object)
    if (size === SET_SIZE) {
      ;(this.fullSets ??= []).push(set)
      this.set = new Set()
    }
    return true
  }

  private growPositions(): void {
    const positions = new Int32Array(4 * this.count)
    positions.set(this.positions)
    this.positions = positions
  }
}

function anyHas(sets: Set<object>[], object: object): boolean {
  return sets.some((set) => set.has(object))
}
