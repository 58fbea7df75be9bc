import { marked } from 'marked'
import { currentCall, sleep } from 'wakepool'

// Node cannot strip an enum, so this file runs only once it is compiled.
enum Mark {
  Heading = '# ',
}

export const render = (title: string) => marked.parse(Mark.Heading + title, { async: false }).trim()

// Each of these works only if this module and its thread share one copy of wakepool.
export const ask = () => currentCall().main('who')
export function* nap() {
  yield* sleep(1)
  return 'rested'
}
