// Memory that large messages needed is kept for the next, until a while has passed without one.

import { clearTimeout, setTimeout } from '../clock.js'
import { rootScope } from '../scope.js'

const KEEP_MS = 100

const trimmers: (() => void)[] = []
let timer: NodeJS.Timeout | undefined
let usedLately = false

export function onTrim(trimmer: () => void): void {
  trimmers.push(trimmer)
}

export function trimSoon(): void {
  usedLately = timer !== undefined
  timer ??= rootScope.runInAsyncScope(setTimeout, undefined, check, KEEP_MS).unref()
}

function check(): void {
  if (!usedLately) return trimNow()
  usedLately = false
  timer!.refresh()
}

export function trimNow(): void {
  clearTimeout(timer)
  timer = undefined
  for (const trimmer of trimmers) trimmer()
}
