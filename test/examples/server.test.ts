import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { node, start } from './helpers.js'

const FOREVER = '3600000'

async function listening(program) {
  const origin = (await program.printed('Listening on')).split(' ').at(-1)
  async function get(path, signal = undefined) {
    const response = await fetch(origin + path, { signal })
    return { status: response.status, body: await response.text() }
  }
  /** A request for /sleep that the client can leave. */
  function sleeper() {
    const client = new AbortController()
    return { leave: () => client.abort(), reply: get('/sleep', client.signal).catch(() => 'none') }
  }
  return { ...program, get, sleeper }
}

const nodeServer = (sleep, ...more) =>
  listening(node(['examples/server/main.mjs', '--port', '0', '--sleep', sleep, ...more]))

let rustProgram
beforeAll(async () => {
  const args = ['build', '-p', 'wakepool-core', '--example', 'server', '--message-format', 'json']
  const { stdout } = await promisify(execFile)('cargo', args)
  const messages = stdout.trim().split('\n')
  rustProgram = messages.map((line) => JSON.parse(line).executable).find(Boolean)
}, 600_000)

const rustServer = (sleep) => listening(start(rustProgram, ['0', sleep]))

const hello = { status: 200, body: expect.stringContaining('<h1>Hello from a thread</h1>') }
const notFound = { status: 404, body: expect.stringContaining('<h1>Not found</h1>') }

describe.each([
  ['Node', nodeServer],
  ['Rust', rustServer],
])('the %s server', (_, serve) => {
  test('gives a page for / and /sleep, and 404 for anything else', async () => {
    const server = await serve('1')
    for (const path of ['/', '/?a=1', '/sleep']) expect(await server.get(path)).toEqual(hello)
    for (const path of ['/other', '/sleepy', '//']) expect(await server.get(path)).toEqual(notFound)
  })

  test('answers / while three threads sleep', async () => {
    const server = await serve(FOREVER)
    const replies = Array.from({ length: 3 }, () => server.sleeper().reply)
    await server.printed('Sleeping', 3)
    expect(await Promise.race([server.get('/'), ...replies])).toEqual(hello)
  })
})

test('a full queue answers 503, and a client that leaves frees its thread', async () => {
  const server = await nodeServer(FOREVER, '--queue', '1')
  const sleepers = Array.from({ length: 4 }, server.sleeper)
  await server.printed('Sleeping', 4)
  const replies = [server.get('/'), server.get('/')]
  expect((await Promise.race(replies)).status).toBe(503)

  sleepers[0].leave()
  await server.printed('Cancelled')
  expect(await Promise.all(replies)).toContainEqual(hello)
})

// Windows has no signal that a process can catch from another.
describe.skipIf(process.platform === 'win32')('on a signal', () => {
  test('the server answers what it has accepted, and exits', async () => {
    const server = await nodeServer('300')
    const reply = server.get('/sleep')
    await server.printed('Sleeping')
    server.child.kill('SIGTERM')
    expect(await reply).toEqual(hello)
    expect(await server.ended).toMatchObject({ code: 0, errors: '' })
  })

  test('the server refuses new requests, and stays until the last one ends', async () => {
    const server = await nodeServer(FOREVER)
    const sleeper = server.sleeper()
    await server.printed('Sleeping')
    server.child.kill('SIGINT')
    await server.printed('Stopping')
    await expect(server.get('/')).rejects.toThrow('fetch failed')

    sleeper.leave()
    const { code, lines } = await server.ended
    expect(lines.slice(1)).toEqual(['Sleeping', 'Stopping', 'Cancelled', 'Stopped'])
    expect(code).toBe(0)
  })
})
