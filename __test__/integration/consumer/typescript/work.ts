import { currentCall } from 'wakepool'

const counts = globalThis as { evaluations?: number }
counts.evaluations = (counts.evaluations ?? 0) + 1

export const add = (a: number, b: number): number => a + b
export const evaluations = (): number | undefined => counts.evaluations
export const ask = (): Promise<string> => currentCall().main<string>('who')

export class Counter {
  count = 0

  next(): number {
    return ++this.count
  }
}
