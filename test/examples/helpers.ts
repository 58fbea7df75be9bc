import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/** Starts a program, which is killed at the test's end if it is still running. */
export function start(command, args, options = {}) {
  const child = spawn(command, args, options)
  onTestFinished(() => void child.kill('SIGKILL'))
  const reader = createInterface(child.stdout)
  const lines = []
  reader.on('line', (line) => lines.push(line))
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]).then(
    ([[code], errors]) => ({ code, lines, errors }),
  )

  /** Waits until `count` lines have begun with `words`, and gives the last of them. */
  async function printed(words, count = 1) {
    for (;;) {
      const line = lines.filter((one) => one.startsWith(words))[count - 1]
      if (line) return line
      const { errors } = await Promise.race([once(reader, 'line'), ended])
      if (errors !== undefined) throw new Error(`It ended without printing "${words}"\n${errors}`)
    }
  }

  return { child, ended, printed }
}

export const node = (args, options = {}) => start(process.execPath, args, options)
