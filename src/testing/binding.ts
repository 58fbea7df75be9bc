import type { ExplorerProgress, ExplorerStop } from '../../native/binding.js'
import { native } from '../native.js'

/** The generated `const enum`s cannot be inlined under `isolatedModules`, so they are read as objects. */
export const { ExplorerProgress: Progress, ExplorerStop: Stop } = native as unknown as {
  ExplorerProgress: Record<keyof typeof ExplorerProgress, number>
  ExplorerStop: Record<keyof typeof ExplorerStop, number>
}
