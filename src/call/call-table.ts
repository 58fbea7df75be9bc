const MIN_SIZE = 64

const emptyRing = <Call>(size: number): (Call | undefined)[] =>
  Array.from<Call | undefined>({ length: size })

/**
 * Unsettled calls by id. Ids count up and calls mostly settle in order, so a ring indexed by id
 * does the job of a `Map` at a fraction of its cost. Calls that the ring laps go to a `Map`.
 */
export class CallTable<Call extends { id: number }> {
  size = 0
  #ring = emptyRing<Call>(MIN_SIZE)
  readonly #lapped = new Map<number, Call>()

  add(call: Call): void {
    if (++this.size > this.#ring.length) this.#grow()
    const index = call.id & (this.#ring.length - 1)
    const lapped = this.#ring[index]
    if (lapped !== undefined) this.#lapped.set(lapped.id, lapped)
    this.#ring[index] = call
  }

  get(id: number): Call | undefined {
    const call = this.#ring[id & (this.#ring.length - 1)]
    return call?.id === id ? call : this.#lapped.get(id)
  }

  /** Removes and returns a call, if it is there. */
  take(id: number): Call | undefined {
    const index = id & (this.#ring.length - 1)
    let call = this.#ring[index]
    if (call?.id === id) {
      this.#ring[index] = undefined
    } else {
      call = this.#lapped.get(id)
      if (!this.#lapped.delete(id)) return undefined
    }
    this.size--
    return call
  }

  /** The calls that pass `test`, the newest first. */
  filter(test: (call: Call) => boolean): Call[] {
    const found = this.#ring.filter((call): call is Call => call !== undefined && test(call))
    for (const call of this.#lapped.values()) if (test(call)) found.push(call)
    return found.sort((a, b) => b.id - a.id)
  }

  /** Gives back the memory of a past burst. */
  trim(): void {
    if (this.size === 0 && this.#ring.length > 1 << 14) this.#ring = emptyRing<Call>(MIN_SIZE)
  }

  #grow(): void {
    const old = this.#ring
    const ring = (this.#ring = old.concat(old))
    // Each call now stands in both halves, and belongs in one.
    for (let index = 0; index < old.length; index++) {
      const call = old[index]
      if (call !== undefined) ring[(call.id & (ring.length - 1)) ^ old.length] = undefined
    }
  }
}
