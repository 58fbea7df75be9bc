import { expect, test } from 'vitest'
import { printed, script } from '../test/pool/helpers'

test('a Worker that alone loads the package can be terminated mid-call, 200 times', async () => {
  const source = `import { once } from 'node:events'
    import { Worker } from 'node:worker_threads'
    import { usage } from './scripts/usage.mjs'
    const body = \`
      const { parentPort, workerData: way } = require('node:worker_threads')
      const { ThreadPool, runTask, sleep, all } = require('wakepool')
      const pool = new ThreadPool(1)
      const tell = () => parentPort.postMessage('busy')
      const ways = [
        async () => { await pool.ready(); tell(); for (;;) await pool.run(() => 1) },
        () => { pool.runSync(() => 1); tell(); pool.runSync(() => { for (;;); }) },
        () => { tell(); pool.runSync(() => new Promise(() => {})) },
        () => { tell(); runTask(all([sleep(1e9), pool.task(() => 1)])) },
      ]
      ways[way % ways.length]()\`
    async function cycle(count) {
      for (let way = 0; way < count; way++) {
        const worker = new Worker(body, { eval: true, workerData: way, execArgv: [] })
        await once(worker, 'message')
        await worker.terminate()
      }
      return usage()
    }
    const before = await cycle(4)
    let after = await cycle(196)
    // The system may list a thread for a moment after it has ended.
    for (let n = 0; n < 100 && after.threads > before.threads; n++) after = await usage()
    console.log(JSON.stringify([before, after]))`
  const { status, stdout, stderr } = await script(source, ['--expose-gc'], '')
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  const [before, after] = JSON.parse(stdout)
  expect(after.descriptors).toBe(before.descriptors)
  expect(after.threads - before.threads).toBeLessThanOrEqual(0)
})

test('process.exit ends a process whose worker is blocked', async () => {
  const source = `const pool = new ThreadPool({ module: work })
    await new Promise((resolve) => {
      pool.run('askMainSync', ['never'], { main: { never: () => new Promise(() => resolve()) } })
    })
    process.exit(0)`
  expect(await script(source)).toEqual(printed(''))
})
