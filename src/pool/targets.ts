import { wrongType } from '../check.js'
import { native } from '../native.js'
import { INLINE, NAMED } from '../wire/boot.js'
import { MAX_DETAIL } from '../wire/kind.js'

/** Past this many, a target's text goes with each call, so made-up targets cannot fill memory. */
const MAX_NUMBERED = 1024
const NO_SOURCE = /\{\s*\[native code\]\s*\}$/

/** Numbers a pool's targets, so that a call need not carry its target's text. */
export class Targets {
  readonly #pool: number
  readonly #takesInline: boolean
  readonly #names = new Map<string, number>()
  readonly #sources = new Map<string, number>()
  #lastName: string | undefined
  #lastNumber = 0

  constructor(pool: number, takesInline: boolean) {
    this.#pool = pool
    this.#takesInline = takesInline
  }

  /** `MAX_DETAIL` if the call must carry `text(target)` as its first argument. */
  number(target: unknown): number {
    const named = typeof target === 'string'
    if (named && target === this.#lastName) return this.#lastNumber
    const known = named ? this.#names : this.#sources
    const key = named ? target : this.#source(target)
    let number = known.get(key)
    if (number === undefined) {
      const text = this.text(target)
      if (known.size >= MAX_NUMBERED) return MAX_DETAIL
      known.set(key, (number = native.poolDefine(this.#pool, text)))
    }
    if (named) {
      this.#lastName = target
      this.#lastNumber = number
    }
    return number
  }

  text(target: unknown): string {
    if (typeof target === 'string') return NAMED + target
    const source = this.#source(target)
    if (!NO_SOURCE.test(source)) return INLINE + source
    throw wrongType('target', 'a function with source text: neither bound nor built in', target)
  }

  #source(target: unknown): string {
    if (!this.#takesInline) throw wrongType('target', "a method's name", target)
    if (typeof target === 'function') return Function.prototype.toString.call(target)
    throw wrongType('target', "an export's name or a function", target)
  }
}
