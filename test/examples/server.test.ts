import { execFile, spawnSync } from 'node:child_process'
import { promisify } from 'node:util'
import { beforeAll, beforeEach, describe, expect, test } from 'vitest'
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
  async function metrics() {
    const samples = (await get('/metrics')).body.matchAll(/^([^#\s]\S*) (.+)/gm)
    return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]))
  }
  const queued = (count) =>
    expect.poll(metrics, { timeout: 10_000 }).toMatchObject({ pool_queued: count })
  return { ...program, origin, get, sleeper, metrics, queued }
}

const nodeServer = (sleep, ...more) =>
  listening(node(['examples/server/main.mjs', '--port', '0', '--sleep', sleep, ...more]))

const hasCargo = spawnSync('cargo', ['--version']).status === 0

let rustProgram
beforeAll(async () => {
  if (!hasCargo) return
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
  beforeEach(({ skip }) => skip(serve === rustServer && !hasCargo, 'it is built by cargo'))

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

test('slow requests are shed first, and a quick one overtakes those that wait', async () => {
  const server = await nodeServer(FOREVER, '--queue', '4')
  const running = Array.from({ length: 4 }, server.sleeper)
  await server.printed('Sleeping', 4)
  Array.from({ length: 2 }, server.sleeper)
  await server.queued(2)
  expect((await server.get('/sleep')).status).toBe(503)

  const quick = server.get('/')
  await server.queued(3)
  // Either of the older requests would keep this thread for an hour.
  running[0].leave()
  expect(await quick).toEqual(hello)
})

test('a handler that takes too long is cancelled, with a 504', async () => {
  const server = await nodeServer(FOREVER, '--timeout', '50')
  expect((await server.get('/sleep')).status).toBe(504)
  await server.printed('Cancelled')
})

test.each([
  ['from-a-proxy', /^from-a-proxy$/],
  ['a status=500', /^[\da-f-]{36}$/],
  ['', /^[\da-f-]{36}$/],
])("the request id %j gives the same id in the response and the worker's log", async (sent, id) => {
  const server = await nodeServer('1')
  const { headers } = await fetch(server.origin, { headers: { 'x-request-id': sent } })
  const used = headers.get('x-request-id')
  expect(used).toMatch(id)
  expect(await server.printed('Rendered')).toBe(`Rendered status=200 request=${used}`)
})

const CLIENTS = 24

/** Clients that each send a request after the last, until they have sent `most` or are sent away. */
async function load(origin, most) {
  const replies = []
  async function client(_, number) {
    for (let count = 0; count < most; count++) {
      const id = `${number}-${count}`
      const path = (number + count) % 3 === 0 ? '/' : '/sleep'
      const response = await fetch(origin + path, { headers: { 'x-request-id': id } })
      await response.text()
      replies.push({ id, status: response.status })
      if (response.headers.get('connection') === 'close') return 'sent away'
    }
    return 'done'
  }
  const endings = await Promise.all(Array.from({ length: CLIENTS }, client))
  return { endings, byStatus: Object.groupBy(replies, ({ status }) => status) }
}

test('under more load than it can take, it serves or sheds each request, and counts it', async () => {
  const server = await nodeServer('10', '--queue', '8')
  const { byStatus } = await load(server.origin, 20)
  expect(Object.keys(byStatus)).toEqual(['200', '503'])
  const metrics = await server.metrics()
  expect(metrics).toMatchObject({
    'http_responses_total{status="200"}': byStatus[200].length,
    'http_responses_total{status="503"}': byStatus[503].length,
    'pool_calls_total{outcome="completed"}': byStatus[200].length,
    pool_threads: 4,
    pool_queued: 0,
    pool_restarts_total: 0,
  })
  expect(metrics['pool_run_seconds{quantile="1"}']).toBeGreaterThan(0.009)
  expect(metrics.pool_utilization).toBeGreaterThan(0)
})

// Windows has no signal that a process can catch from another.
describe.skipIf(process.platform === 'win32')('on a signal', () => {
  test('the server answers what is still queued, and exits', async () => {
    const server = await nodeServer(FOREVER, '--drain', '0')
    const sleepers = Array.from({ length: 4 }, server.sleeper)
    await server.printed('Sleeping', 4)
    const replies = [server.get('/'), server.get('/')]
    await server.queued(2)
    server.child.kill('SIGTERM')
    await server.printed('Stopping')
    for (const { leave } of sleepers) leave()
    expect(await Promise.all(replies)).toEqual([hello, hello])
    expect(await server.ended).toMatchObject({ code: 0, errors: '' })
  })

  test('the server still serves while it drains, but is not ready', async () => {
    const server = await nodeServer('1', '--drain', FOREVER)
    expect((await server.get('/ready')).status).toBe(200)
    server.child.kill('SIGTERM')
    await server.printed('Draining')
    expect((await server.get('/ready')).status).toBe(503)
    expect(await server.get('/')).toEqual(hello)
  })

  test('the server loses no request under load, and runs each once', async () => {
    const server = await nodeServer('10', '--drain', '1000')
    const loading = load(server.origin, 500)
    await server.printed('Rendered', 100)
    server.child.kill('SIGTERM')
    const { endings, byStatus } = await loading
    expect(endings).toEqual(Array(CLIENTS).fill('sent away'))
    expect(Object.keys(byStatus)).toEqual(['200'])

    const { code, lines, errors } = await server.ended
    expect({ code, errors }).toEqual({ code: 0, errors: '' })
    expect(lines.filter((line) => line.startsWith('Rendered')).sort()).toEqual(
      byStatus[200].map(({ id }) => `Rendered status=200 request=${id}`).sort(),
    )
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
    const words = lines.slice(1).map((line) => line.split(' ')[0])
    expect(words).toEqual(['Sleeping', 'Stopping', 'Cancelled', 'Stopped'])
    expect(code).toBe(0)
  })
})
