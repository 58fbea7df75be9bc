/** First in, first out, on a ring that grows. It keeps nothing that has been taken. */
export class Queue<T> {
  size = 0
  private head = 0
  /** Its length is a power of two. */
  private ring: (T | undefined)[] = [undefined, undefined]

  push(value: T): void {
    if (this.size === this.ring.length) this.grow()
    this.ring[(this.head + this.size++) & (this.ring.length - 1)] = value
  }

  /** The queue must not be empty. */
  shift(): T {
    const value = this.ring[this.head] as T
    this.ring[this.head] = undefined
    this.head = (this.head + 1) & (this.ring.length - 1)
    this.size--
    return value
  }

  /** Whatever `head` is, a full ring followed by itself has the values in order from there. */
  private grow(): void {
    const { head, size } = this
    this.ring = this.ring.concat(this.ring)
    this.ring.fill(undefined, 0, head).fill(undefined, head + size)
  }
}
