import { newArray, sparseArray } from './arrays.js'
import { readBuffer, readResizableBuffer, readView } from './binary.js'
import { fillError, readBareError } from './errors.js'
import * as Tag from './format.js'
import { Date } from './globals.js'
import { reviveNative } from './natives.js'
import { readDoubles, readInts } from './numbers.js'
import { assign, FEW_KEYS, fillTable, OMITTED } from './properties.js'
import { Reader, type Source } from './reader.js'
import { countUse, readShape, type ReceivedShape } from './shapes.js'

/** Puts a container's values into it, once they have all been read. */
type Fill<Target, Detail> = (target: Target, values: unknown[], detail: Detail) => void

/** The values of one container, being read without recursion. */
interface Frame {
  readonly values: unknown[]
  next: number
  readonly done: (() => void) | undefined
}

/** Reads one message. A container is made empty first, so that its values can refer to it. */
export class Decoder extends Reader {
  declare private readonly portValues: unknown[] | undefined
  declare private readonly shared: readonly object[] | undefined
  declare private shapes: ReceivedShape[] | undefined
  /** The objects that references point to, by position. */
  declare private referenced: Map<number, unknown> | undefined
  declare private kept: unknown[] | undefined
  declare private depth: number
  declare private frames: Frame[] | undefined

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
    this.depth = 0
    this.frames = undefined
  }

  value(): unknown {
    const tag = this.byte()
    if (tag === Tag.INT) return this.int()
    if (tag === Tag.PIECE) return this.piece()
    if (tag === Tag.KEPT) return this.kept![this.byte()]
    if (tag === Tag.LATIN1) return this.latin1()
    if (tag === Tag.DOUBLE) return this.double()
    return this.other(tag)
  }

  private other(tag: number): unknown {
    switch (tag) {
      case Tag.RECORD:
        return this.record(this.shapes![this.count()]!, -1)
      case Tag.ARRAY:
        return this.array(-1)
      case Tag.NEW_RECORD:
        return this.record(this.newShape(), -1)
      case Tag.UNDEFINED:
        return undefined
      case Tag.NULL:
        return null
      case Tag.FALSE:
        return false
      case Tag.TRUE:
        return true
      case Tag.FIRST_PIECE:
        return this.firstPiece()
      case Tag.KEEP:
        return ((this.kept ??= newArray(Tag.SLOTS))[this.byte()] = this.value())
      case Tag.UTF16:
        return this.utf16()
      case Tag.STRING_BLOB:
        return this.source.takeString()
      case Tag.DATE:
        return new Date(this.double())
      case Tag.REFERENCE:
        return this.referenced!.get(this.int())
      default:
        if (tag < Tag.REFERENCED) return this.container(tag, -1)
        return this.container(tag - Tag.REFERENCED, this.position - 1 - this.source.start)
    }
  }

  /** `id` is the position by which references know the object, or −1 if none does. */
  private container(tag: number, id: number): unknown {
    switch (tag) {
      case Tag.RECORD:
        return this.record(this.shapes![this.count()]!, id)
      case Tag.ARRAY:
        return this.array(id)
      case Tag.NEW_RECORD:
        return this.record(this.newShape(), id)
      case Tag.DICTIONARY:
        return this.object(this.keys(), id)
      case Tag.KEYED_ARRAY:
        return this.properties(this.remember(sparseArray(this.count()), id), this.keys())
      case Tag.MAP:
        return this.children(this.remember(new Map(), id), this.count(), fillMap, undefined)
      case Tag.SET:
        return this.children(this.remember(new Set(), id), this.count(), fillSet, undefined)
      case Tag.ERROR:
        return this.error(this.remember(readBareError(this), id))
      default:
        return this.remember(this.leaf(tag), id)
    }
  }

  private leaf(tag: number): unknown {
    switch (tag) {
      case Tag.DATE:
        return new Date(this.double())
      case Tag.VIEW:
        return readView(this)
      case Tag.BUFFER:
      case Tag.BUFFER_BLOB:
        return readBuffer(this, tag)
      case Tag.RESIZABLE_BUFFER:
        return readResizableBuffer(this)
      case Tag.INT_ARRAY:
        return readInts(this)
      case Tag.DOUBLE_ARRAY:
        return readDoubles(this)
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
      case Tag.OMITTED:
        return OMITTED
      default:
        throw new Error(`wakepool read a corrupt message: unknown tag ${tag}`)
    }
  }

  private remember<T>(object: T, id: number): T {
    if (id >= 0) (this.referenced ??= new Map()).set(id, object)
    return object
  }

  private newShape(): ReceivedShape {
    const shape = readShape(this)
    if (this.shapes === undefined) this.shapes = [shape]
    else this.shapes.push(shape)
    return shape
  }

  private record(shape: ReceivedShape, id: number): object {
    // A literal makes its object last, too late for a reference from within.
    if (shape.build === undefined || id >= 0 || this.depth >= Tag.RECURSION_DEPTH) {
      countUse(shape)
      return this.object(shape.keys, id)
    }
    this.depth++
    const object = shape.build(this)
    this.depth--
    return object
  }

  private object(keys: string[], id: number): object {
    if (keys.length <= FEW_KEYS) return this.properties(this.remember({}, id), keys)
    return this.children(this.remember(Object.create(null), id), keys.length, fillTable, keys)
  }

  private array(id: number): unknown[] {
    const array = this.remember(newArray(this.count()), id)
    if (this.depth >= Tag.RECURSION_DEPTH) this.stack(array, undefined)
    else this.recurse(array)
    return array
  }

  private error(error: Error): Error {
    const hidden = this.count()
    const keys = this.keys()
    return this.children(error, keys.length, fillError, { keys, hidden })
  }

  private keys(): string[] {
    const keys = newArray(this.count())
    for (let i = 0; i < keys.length; i++) keys[i] = this.value()
    return keys as string[]
  }

  private properties(target: object, keys: string[]): object {
    return this.children(target, keys.length, assign, keys)
  }

  private children<T, D>(target: T, count: number, fill: Fill<T, D>, detail: D): T {
    const values = newArray(count)
    if (this.depth >= Tag.RECURSION_DEPTH) {
      this.stack(values, fill.bind(undefined, target, values, detail))
    } else {
      this.recurse(values)
      fill(target, values, detail)
    }
    return target
  }

  private recurse(values: unknown[]): void {
    this.depth++
    for (let i = 0; i < values.length; i++) values[i] = this.value()
    this.depth--
  }

  /** Reads the values from a stack on the heap: now, or next if such a walk is under way. */
  private stack(values: unknown[], done: (() => void) | undefined): void {
    const first = { values, next: 0, done }
    if (this.frames !== undefined) return void this.frames.push(first)
    const frames = (this.frames = [first])
    while (frames.length > 0) {
      const frame = frames[frames.length - 1]!
      if (frame.next < frame.values.length) frame.values[frame.next++] = this.value()
      else frames.pop()!.done?.()
    }
    this.frames = undefined
  }
}

function fillMap(map: Map<unknown, unknown>, values: unknown[]): void {
  for (let i = 0; i < values.length; i += 2) map.set(values[i], values[i + 1])
}

function fillSet(set: Set<unknown>, values: unknown[]): void {
  for (let i = 0; i < values.length; i++) set.add(values[i])
}

function parseBigInt(hex: string): bigint {
  return hex.startsWith('-') ? -BigInt(`0x${hex.slice(1)}`) : BigInt(`0x${hex}`)
}
