import * as Tag from './format.js'
import { Array } from './globals.js'

const { charCodeAt } = String.prototype

/** Longer strings seldom recur, and take longer to compare. */
export const MAX_REPEATED = 32
/** Strings of one length are no longer looked up once this many more are new than not. */
const PATIENCE = 24

/**
 * Finds the strings that recur in one message, such as the `type` of a tree's nodes. The reader
 * then makes each once, which spares its collector more than the bytes spare the writer. Without
 * this, a syntax tree takes 45% longer there and back.
 */
export class Repeats {
  /** Where the last string that was looked up belongs. */
  slot = 0
  /** By slot, the last string seen, and after it whether the reader has kept it. */
  private readonly recent: (string | boolean)[] = new Array(2 * Tag.SLOTS)
  /** By length. */
  private readonly misses = new Array<number>(MAX_REPEATED + 1).fill(0)

  /** Gives `KEEP` at a string's second sighting, `KEPT` at later ones, and otherwise 0. */
  lookUp(string: string, length: number): number {
    const { recent, misses } = this
    if (misses[length]! > PATIENCE) return 0
    const ends = 5 * charCodeAt.call(string, 0) + charCodeAt.call(string, length - 1)
    const at = 2 * (this.slot = (37 * length + ends) % Tag.SLOTS)
    if (recent[at] !== string) {
      misses[length]!++
      recent[at] = string
      recent[at + 1] = false
      return 0
    }
    misses[length]!--
    if (recent[at + 1] === true) return Tag.KEPT
    recent[at + 1] = true
    return Tag.KEEP
  }
}
