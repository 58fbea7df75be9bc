// Node cannot transfer sockets on Windows.

import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { actorWays, kinds, range, windows, without } from './helpers'

const [ARRIVED, GATE] = [0, 1]

async function listen(options = {}) {
  const server = createServer(options).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return server
}

async function dial(port) {
  const client = connect(port, '127.0.0.1')
  onTestFinished(() => void client.destroy())
  await once(client, 'connect')
  return client
}

describe.skipIf(windows).each(kinds)('while a call waits for %s', (_, make) => {
  async function makeBusy() {
    const pool = make({ concurrency: 1 })
    pool.run('hold', [ARRIVED, GATE])
    await pool.reaches(ARRIVED)
    return pool
  }

  test.each(without(actorWays, 'runSync'))(
    'a server that %s transfers loses no connection',
    async (_, call) => {
      const [pool, server] = await Promise.all([makeBusy(), listen()])
      const { port } = server.address()
      const serving = call(pool, 'greetClients', [server], { transfer: [server] })
      await delay(1)
      const replies = (await Promise.all(range(5).map(() => dial(port)))).map(text)
      await delay(20)
      pool.open(GATE)
      await serving
      expect(await Promise.all(replies)).toEqual(Array(5).fill('hello'))
    },
  )

  test('a transferred socket loses no data', async () => {
    const [pool, server] = await Promise.all([makeBusy(), listen({ pauseOnConnect: true })])
    const [[socket], client] = await Promise.all([
      once(server, 'connection'),
      dial(server.address().port),
    ])
    server.close()
    const reading = pool.run('readSocket', [socket], { transfer: [socket] })
    await once(client.end('meanwhile'), 'finish')
    await delay(20)
    pool.open(GATE)
    expect(await reading).toBe('meanwhile')
  })
})
