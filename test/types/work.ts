import { type ActorHandle, move, type PoolHandle, sleep } from 'wakepool'

export const add = (a: number, b: number) => a + b
export const greet = async (name: string, times?: number) => name.repeat(times ?? 1)
export const ping = () => 'pong' as const
export const lazy = Promise.resolve((n: number) => [n])
export const version = 3

export function pixels(size: number) {
  const bytes = new Uint8Array(size)
  return move({ bytes }, [bytes.buffer])
}

export function* asTask() {
  yield* sleep(1)
  return true
}

export async function* lines(path: string) {
  yield path
}

export class Account {
  constructor(public balance: number) {}
  async withdraw(amount: number) {
    return this.balance >= amount
  }
  *history() {
    yield new Date()
  }
}

export class Clock {
  now() {
    return 0
  }
}

export const pick = (mode: 'a' | 'b', pair?: [number, number]) => pair?.[mode === 'a' ? 0 : 1] ?? 0
export const area = ([width, height]: [number, number]) => width * height
export const sum = (start: number, end: number, numbers: Float64Array) =>
  numbers.subarray(start, end).reduce((a, b) => a + b, 0)
export const around = (next: () => unknown) => next()

export function delegate(pool: PoolHandle<{ add: typeof add }>, account: ActorHandle<Account>) {
  return account.runSync('withdraw', [1]) ? pool.runSync('add', [1, 2]) : 0
}
