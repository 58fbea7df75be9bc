import { newArray, putArrayEntry, sparseArray } from './arrays.js'
import { BATCH_SIZE, readStrings } from './batch.js'
import { readBuffer, readResizableBuffer, readView } from './binary.js'
import { putErrorEntry, readBareError } from './errors.js'
import * as Tag from './format.js'
import { Date, objectPrototype } from './globals.js'
import { reviveNative } from './natives.js'
import { newDoubles, newInts, readDoubles, readInts, RUN } from './numbers.js'
import { assign, FEW_KEYS, OMITTED } from './properties.js'
import { Reader, type Source } from './reader.js'
import { countUse, readShape, type ReceivedShape } from './shapes.js'

/** Between questions to `shouldYield`, about this many bytes are read, or one blob. */
const SLICE_BYTES = 2048

/** A container that is being filled. It is made empty first, so that its values can refer to it. */
interface Frame {
  readonly container: unknown
  readonly count: number
  next: number
  /** Takes each value, once that is complete. */
  readonly put: (value: unknown, index: number) => void
}

function frame(container: unknown, count: number, put: Frame['put']): Frame {
  return { container, count, next: 0, put }
}

/** A frame for keys and their values by turns. */
function entries<Key>(
  container: unknown,
  count: number,
  put: (key: Key, value: unknown, index: number) => void,
): Frame {
  let key: Key
  return frame(container, count, (value, index) => {
    if ((index & 1) === 0) key = value as Key
    else put(key, value, index >>> 1)
  })
}

/** A stack for `fill` that reads one value, and gives it to `put`. */
export function startStack(put: (value: unknown) => void): Frame[] {
  return [frame(undefined, 1, put)]
}

const never = () => false

/** Reads one message. */
export class Decoder extends Reader {
  declare private readonly portValues: unknown[] | undefined
  declare private readonly shared: readonly object[] | undefined
  declare private shapes: ReceivedShape[] | undefined
  /** The objects that references point to, by position. */
  declare private referenced: Map<number, unknown> | undefined
  declare private kept: unknown[] | undefined
  /** The position past which `fill` next asks whether to yield. */
  declare private askAt: number

  constructor(
    source: Source,
    portValues: unknown[] | undefined,
    shared: readonly object[] | undefined,
  ) {
    super(source)
    this.portValues = portValues
    this.shared = shared
    this.shapes = undefined
    this.referenced = undefined
    this.kept = undefined
    this.askAt = source.start + SLICE_BYTES
  }

  /** Reads the next value whole. */
  value(): unknown {
    const tag = this.byte()
    if (tag === Tag.INT) return this.int()
    if (tag === Tag.BATCHED) return this.batched()
    if (tag === Tag.KEPT) return this.kept![this.byte()]
    if (tag === Tag.LATIN1) return this.latin1()
    if (tag === Tag.DOUBLE) return this.double()
    return this.other(tag)
  }

  /** Fills the stack's containers until none is left or it must yield. Returns whether none is. */
  fill(stack: Frame[], shouldYield: () => boolean): boolean {
    while (stack.length > 0) {
      const top = stack[stack.length - 1]!
      if (top.next === top.count) {
        stack.pop()
        const parent = stack.at(-1)
        parent?.put(top.container, parent.next++)
      } else if (this.position > this.askAt) {
        this.askAt = this.position + SLICE_BYTES
        if (shouldYield()) return false
      } else if (!this.atStacked()) {
        this.fillSome(top)
      } else {
        const tag = this.byte()
        stack.push(this.open(tag, this.idOf(tag))!)
      }
    }
    return true
  }

  private atStacked(): boolean {
    return (this.bytes[this.position]! & Tag.STACKED) !== 0
  }

  /** Reads at least one value, and stops where `fill` has something to decide. */
  private fillSome(top: Frame): void {
    const { count, put } = top
    let next = top.next
    do put(this.value(), next++)
    while (next < count && this.position <= this.askAt && !this.atStacked())
    top.next = next
  }

  private other(tag: number): unknown {
    switch (tag) {
      case Tag.RECORD:
        return this.record(this.shapes![this.count()]!)
      case Tag.ARRAY:
        return this.array()
      case Tag.NEW_RECORD:
        return this.record(this.newShape())
      case Tag.UNDEFINED:
        return undefined
      case Tag.NULL:
        return null
      case Tag.FALSE:
        return false
      case Tag.TRUE:
        return true
      case Tag.NEW_BATCH:
        return this.newBatch()
      case Tag.KEEP:
        return ((this.kept ??= newArray(Tag.SLOTS))[this.byte()] = this.value())
      case Tag.UTF16:
        return this.utf16()
      case Tag.STRING_BLOB:
        this.askAt = 0
        return this.source.takeString()
      case Tag.DATE:
        return new Date(this.double())
      case Tag.VIEW:
        return this.afterCopy(readView(this))
      case Tag.SHARED:
        return this.shared![this.count()]
      case Tag.REFERENCE:
        return this.referenced!.get(this.int())
      case Tag.OMITTED:
        return OMITTED
      default:
        return this.object(tag)
    }
  }

  private record(shape: ReceivedShape): unknown {
    if (shape.build !== undefined) return shape.build(this)
    countUse(shape)
    return this.recurse(this.openRecord(shape, -1))
  }

  private array(): unknown[] {
    const length = this.count()
    const array = newArray(length)
    for (let i = 0; i < length; i++) putElement(array, i, this.value())
    return array
  }

  private object(tag: number): unknown {
    const id = this.idOf(tag)
    const opened = this.open(tag, id)
    if (opened === undefined) return this.remember(this.leaf(tag & ~Tag.REFERENCED), id)
    if ((tag & Tag.STACKED) === 0) return this.recurse(opened)
    this.fill([opened], never)
    return opened.container
  }

  private recurse({ container, count, put }: Frame): unknown {
    for (let i = 0; i < count; i++) put(this.value(), i)
    return container
  }

  /** The position by which references know the object whose tag was just read, or −1. */
  private idOf(tag: number): number {
    return (tag & Tag.REFERENCED) === 0 ? -1 : this.position - 1 - this.source.start
  }

  private remember<T>(object: T, id: number): T {
    if (id >= 0) (this.referenced ??= new Map()).set(id, object)
    return object
  }

  /** Makes the empty container, if the tag is a container's. */
  private open(tag: number, id: number): Frame | undefined {
    switch (tag & ~(Tag.REFERENCED | Tag.STACKED)) {
      case Tag.RECORD:
        return this.openRecord(this.shapes![this.count()]!, id)
      case Tag.NEW_RECORD:
        return this.openRecord(this.newShape(), id)
      case Tag.DICTIONARY: {
        const count = this.count()
        const object = this.remember(newObject(count / 2), id)
        return entries<string>(object, count, (key, value, index) => {
          putProperty(object, key, value, count / 2 - 1 - index)
        })
      }
      case Tag.ARRAY: {
        const array = this.remember(newArray(this.count()), id)
        return frame(array, array.length, (element, index) => putElement(array, index, element))
      }
      case Tag.STRING_ARRAY: {
        const array = this.remember(newArray(this.count()), id)
        return frame(array, Math.ceil(array.length / BATCH_SIZE), (start) => {
          readStrings(this, array, start as number)
        })
      }
      case Tag.INT_ARRAY:
        return this.openNumbers(this.remember(newInts(this.count()), id), readInts)
      case Tag.DOUBLE_ARRAY:
        return this.openNumbers(this.remember(newDoubles(this.count()), id), readDoubles)
      case Tag.KEYED_ARRAY: {
        const array = this.remember(sparseArray(this.count()), id)
        return entries(array, this.count(), (key, value) => putArrayEntry(array, key, value))
      }
      case Tag.MAP: {
        const map = this.remember(new Map(), id)
        return entries(map, this.count(), (key, value) => map.set(key, value))
      }
      case Tag.SET: {
        const set = this.remember(new Set(), id)
        return frame(set, this.count(), (value) => set.add(value))
      }
      case Tag.ERROR: {
        const error = this.remember(readBareError(this), id)
        const hidden = this.count()
        return entries<string>(error, this.count(), (key, value, index) => {
          putErrorEntry(error, key, value, index >= hidden)
        })
      }
      default:
        return undefined
    }
  }

  /** Key by key. A shape's literal makes its object last, too late for a reference from within. */
  private openRecord({ keys }: ReceivedShape, id: number): Frame {
    const object = this.remember(newObject(keys.length), id)
    return frame(object, keys.length, (value, index) => {
      putProperty(object, keys[index]!, value, keys.length - 1 - index)
    })
  }

  private openNumbers(array: unknown[], read: typeof readInts): Frame {
    return frame(array, Math.ceil(array.length / RUN), (count, run) => {
      read(this, array, run * RUN, count as number)
    })
  }

  private leaf(tag: number): unknown {
    switch (tag) {
      case Tag.DATE:
        return new Date(this.double())
      case Tag.VIEW:
        return this.afterCopy(readView(this))
      case Tag.BUFFER:
      case Tag.BUFFER_BLOB:
        return this.afterCopy(readBuffer(this, tag))
      case Tag.RESIZABLE_BUFFER:
        return this.afterCopy(readResizableBuffer(this))
      case Tag.BIGINT:
        return this.view.getBigInt64(this.skip(8), true)
      case Tag.LONG_BIGINT:
        return parseBigInt(this.value() as string)
      case Tag.REGEXP:
        return new RegExp(this.value() as string, this.value() as string)
      case Tag.BOXED:
        return Object(this.value())
      case Tag.PORT_VALUE:
        return this.portValues![this.count()]
      case Tag.SHARED:
        return this.shared![this.count()]
      case Tag.NATIVE:
        return reviveNative(this.count(), this.count())
      default:
        throw new Error(`wakepool read a corrupt message: unknown tag ${tag}`)
    }
  }

  /** A blob takes time but no bytes of the message, so what it held counts towards the slice. */
  private afterCopy<T extends { byteLength: number }>(copy: T): T {
    this.askAt = Math.max(this.askAt - copy.byteLength, 0)
    return copy
  }

  private newShape(): ReceivedShape {
    const shape = readShape(this)
    if (this.shapes === undefined) this.shapes = [shape]
    else this.shapes.push(shape)
    return shape
  }
}

/** The only symbol is `OMITTED`, and its type is quicker to test than its identity. */
function putElement(array: unknown[], index: number, element: unknown): void {
  if (typeof element !== 'symbol') array[index] = element
}

/** An object that will have many keys starts with no prototype, which makes it a hash table. */
function newObject(keys: number): object {
  return keys > FEW_KEYS ? Object.create(null) : {}
}

/** `left` is how many properties come after this one. */
function putProperty(object: object, key: string, value: unknown, left: number): void {
  assign(object, key, value)
  if (left === 0 && Object.getPrototypeOf(object) === null) {
    Object.setPrototypeOf(object, objectPrototype)
  }
}

function parseBigInt(hex: string): bigint {
  return hex.startsWith('-') ? -BigInt(`0x${hex.slice(1)}`) : BigInt(`0x${hex}`)
}
