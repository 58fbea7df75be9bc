/** Up to this many objects, a scan beats hashing. */
const SCANNED = 16
/** V8 refuses a `Map` of more than 2 ** 24 entries. */
const TABLE_SIZE = 2 ** 23

/** The objects of one message, each with the position at which it was written. */
export class Seen {
  count = 0
  private objects: (object | undefined)[] = []
  private positions: number[] = []
  /** The positions of the objects after the scanned ones. */
  private tables: Map<object, number>[] | undefined = undefined

  /** Returns where the object was written; or records it as at `position`, and returns −1. */
  visit(object: object, position: number): number {
    const { count, objects } = this
    const scanned = count < SCANNED ? count : SCANNED
    for (let i = 0; i < scanned; i++) if (objects[i] === object) return this.positions[i]!
    if (count < SCANNED) {
      this.positions[count] = position
    } else {
      const tables = (this.tables ??= [new Map()])
      for (let i = 0; i < tables.length; i++) {
        const earlier = tables[i]!.get(object)
        if (earlier !== undefined) return earlier
      }
      if (tables[tables.length - 1]!.set(object, position).size === TABLE_SIZE) {
        tables.push(new Map())
      }
    }
    objects[count] = object
    this.count = count + 1
    return -1
  }

  /** Forgets all but the first `count` objects. */
  truncate(count: number): void {
    if (count === 0 && this.tables !== undefined) {
      this.tables = undefined
      this.objects = []
    } else {
      for (let i = count; i < this.count; i++) {
        if (i >= SCANNED) for (const table of this.tables!) table.delete(this.objects[i]!)
        this.objects[i] = undefined
      }
    }
    this.count = count
  }
}
