/** Up to this many objects, a scan beats hashing. */
const SCANNED = 16
/** V8 refuses a `Map` of more than 2 ** 24 entries. */
const TABLE_SIZE = 2 ** 23

/** The objects of one message, each with the position at which it was written. */
export class Seen {
  count = 0
  private readonly objects = Array.from<object | undefined>({ length: SCANNED })
  private readonly positions = new Int32Array(SCANNED)
  /** Takes over from the two lists when they are full. */
  private table: Map<object, number> | undefined = undefined
  private fullTables: Map<object, number>[] | undefined = undefined
  /** What the tables have gained since the first checkpoint. */
  private journal: object[] | undefined = undefined

  /** Returns where the object was written; or records it as at `position`, and returns −1. */
  visit(object: object, position: number): number {
    if (this.table !== undefined) return this.hash(this.table, object, position)
    const { count, objects } = this
    if (count === SCANNED) return this.hash(this.startTable(), object, position)
    for (let i = 0; i < count; i++) if (objects[i] === object) return this.positions[i]!
    objects[count] = object
    this.positions[count] = position
    this.count = count + 1
    return -1
  }

  clear(): void {
    const scanned = this.table === undefined ? this.count : SCANNED
    for (let i = 0; i < scanned; i++) this.objects[i] = undefined
    this.table = this.fullTables = this.journal = undefined
    this.count = 0
  }

  /** Returns a function that forgets the objects visited from now on. */
  checkpoint(): () => void {
    if (this.table === undefined) this.startTable()
    const journal = (this.journal ??= [])
    const length = journal.length
    return () => {
      for (const object of journal.splice(length)) {
        if (!this.table!.delete(object)) this.fullTables?.some((table) => table.delete(object))
      }
    }
  }

  private startTable(): Map<object, number> {
    const table = new Map<object, number>()
    for (let i = 0; i < this.count; i++) table.set(this.objects[i]!, this.positions[i]!)
    return (this.table = table)
  }

  private hash(table: Map<object, number>, object: object, position: number): number {
    const earlier = table.get(object) ?? (this.fullTables && find(this.fullTables, object))
    if (earlier !== undefined) return earlier
    table.set(object, position)
    this.journal?.push(object)
    if (++this.count % TABLE_SIZE === 0) {
      ;(this.fullTables ??= []).push(table)
      this.table = new Map()
    }
    return -1
  }
}

function find(tables: Map<object, number>[], object: object): number | undefined {
  return tables.find((table) => table.has(object))?.get(object)
}
