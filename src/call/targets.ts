import { wrongType } from '../check.js'
import { INLINE, NAMED } from '../message/boot.js'
import { native } from '../native.js'

const NO_SOURCE = /\{\s*\[native code\]\s*\}$/

/** An export's name, or an inline function's. */
export function nameOf(target: unknown): string {
  const name = typeof target === 'function' ? target.name : target
  return typeof name === 'string' ? name : ''
}

/** Remembers the numbers that a pool has given its targets. */
export class Targets {
  readonly #caller: number
  readonly #takesInline: boolean
  readonly #names = new Map<string, number>()
  readonly #sources = new Map<string, { name: string; number: number }>()
  #lastName: string | undefined
  #lastNumber = 0

  constructor(caller: number, takesInline: boolean) {
    this.#caller = caller
    this.#takesInline = takesInline
  }

  /** `UNNUMBERED` if the call must carry `text(target)`. */
  number(target: unknown): number {
    if (typeof target !== 'string') return this.#inlineNumber(target)
    if (target === this.#lastName) return this.#lastNumber
    const number = this.#names.get(target) ?? native.callerDefine(this.#caller, this.text(target))
    if (number !== native.UNNUMBERED) this.#names.set(target, number)
    this.#lastName = target
    return (this.#lastNumber = number)
  }

  #inlineNumber(target: unknown): number {
    const [source, name] = [this.#source(target), nameOf(target)]
    const known = this.#sources.get(source)
    if (known?.name === name) return known.number
    const number = native.callerDefine(this.#caller, this.text(target))
    if (number !== native.UNNUMBERED) this.#sources.set(source, { name, number })
    return number
  }

  text(target: unknown): string {
    if (typeof target === 'string') return NAMED + target
    const source = this.#source(target)
    if (!NO_SOURCE.test(source)) return `${INLINE}${JSON.stringify(nameOf(target))}\n${source}`
    throw wrongType('target', 'a function with source text: neither bound nor built in', target)
  }

  #source(target: unknown): string {
    if (!this.#takesInline) throw wrongType('target', "a method's name", target)
    if (typeof target === 'function') return Function.prototype.toString.call(target)
    throw wrongType('target', "an export's name or a function", target)
  }
}
