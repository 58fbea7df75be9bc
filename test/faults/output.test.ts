// A thread's output behaves as the owner's does: at a slow pipe, and in a terminal.

import { once } from 'node:events'
import { describe, expect, test } from 'vitest'
import { command, execute, linuxHas, start, windows } from './helpers'

const LINE = 65_536
const LINES = 2000

/** Starts a script whose stream `name` nobody reads, and gives what it first passes to `report`. */
async function withStalled(name, source) {
  const other = name === 'stdout' ? 'stderr' : 'stdout'
  const child = start(
    command(`const pool = new ThreadPool({ ...base, threads: 1 })
      const args = ['${name}', 0, ${LINES}]
      const report = (value) => process.${other}.write(String(value))
      async function stalled() {
        await reaches(0)
        for (let last; last !== (last = Atomics.load(cells, 0));) await delay(200)
      }
      ${source}`),
  )
  return { child, report: String(await once(child[other], 'data')) }
}

// On Windows a write to a full pipe blocks the owner itself.
describe.skipIf(windows)('a pipe that nobody reads', () => {
  test.each([
    ['stdout', 'a pool', `pool.run('flood', args)`],
    ['stderr', 'a pool', `pool.run('flood', args)`],
    ['stdout', 'an actor', `new Actor({ ...base, name: 'Targets' }).run('flood', args)`],
    ['stdout', 'a pool inside a thread', `pool.run('onInnerPool', ['flood', args])`],
  ])('as %s slows down %s, and loses nothing', async (name, _, call) => {
    const { child, report } = await withStalled(name, `${call}; await stalled(); report(cells[0])`)
    expect(Number(report) * LINE).toBeLessThan(48 * 2 ** 20)
    let bytes = 0
    for await (const chunk of child[name]) bytes += chunk.length
    expect(bytes).toBe(LINES * LINE)
  })

  test.each([
    ['a timeout', '{ timeout: 500 }', '', 'ERR_WAKEPOOL_TIMEOUT'],
    ['an abort', '{ signal }', `controller.abort({ code: 'aborted' })`, 'aborted'],
    ['a forced close', '{}', 'await pool.close({ force: true })', 'ERR_WAKEPOOL_CLOSED'],
  ])('does not hold up %s', async (_, options, end, code) => {
    const source = `const controller = new AbortController()
      const { signal } = controller
      const outcome = pool.run('floodAndWait', args, ${options}).catch((error) => error.code)
      await stalled()
      ${end}
      report(await outcome)`
    expect((await withStalled('stdout', source)).report).toBe(code)
  })
})

// util-linux's `script` makes the terminal.
describe.skipIf(!linuxHas('script'))('in a terminal', () => {
  test.each([
    ['a pool', 'await new ThreadPool(1).run(show)'],
    ['a blocking call', 'new ThreadPool(1).runSync(show)'],
    [
      'a pool inside a thread',
      `await new ThreadPool({ module }).run('onInnerPool', ['evaluate', [\`(\${show})()\`]])`,
    ],
  ])("the output of %s looks like the owner's", async (_, call) => {
    const source = `function show() {
        const { stdout, stderr } = process
        console.log({ number: 1 }, process.getBuiltinModule('node:util').styleText('red', 'red'))
        console.error([stdout.isTTY, stderr.isTTY, stdout.columns, stdout.getColorDepth?.()])
      }
      show()
      console.log('and')
      ${call}`
    const quoted = command(source).map((word) => `'${word.replaceAll("'", `'\\''`)}'`)
    const env = { PATH: process.env.PATH, TERM: 'xterm-256color' }
    const line = `stty cols 91 && ${quoted.join(' ')}`
    const { stdout } = await execute(['script', '-qec', line, '/dev/null'], { env })
    const [owner, thread] = stdout.split('and\r\n')
    expect(owner).toContain('\x1b[31mred')
    expect(thread).toBe(owner)
  })
})
