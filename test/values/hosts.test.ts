import { createSecretKey, KeyObject, webcrypto } from 'node:crypto'
import { once } from 'node:events'
import { BlockList } from 'node:net'
import { createHistogram } from 'node:perf_hooks'
import { text } from 'node:stream/consumers'
import { Serializer } from 'node:v8'
import { describe, expect, test } from 'vitest'
import { assertSame } from './same.js'
import { pool, WAYS } from './trip.js'

const EMPTY_WASM = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])

const REFUSED = {
  'a function': () => function named() {},
  'a symbol': () => Symbol('s'),
  'a boxed symbol': () => Object(Symbol('s')),
  'a proxy': () => new Proxy({ a: 1 }, {}),
  'a proxy of an array': () => new Proxy([], {}),
  'a revoked proxy': () => {
    const { proxy, revoke } = Proxy.revocable({}, {})
    revoke()
    return proxy
  },
  'a promise': () => Object.assign(Promise.resolve(), { a: 1 }),
  'a WeakMap': () => new WeakMap(),
  'a WeakRef': () => Object.assign(new WeakRef({}), { a: 1 }),
  'an iterator': () => [].values(),
  'a generator': () => (function* () {})(),
  'an arguments object': function () {
    return arguments
  },
  'an Intl object': () => new Intl.Collator(),
  'a native object': () => new Serializer(),
  'an unshared WebAssembly.Memory': () => new WebAssembly.Memory({ initial: 1 }),
  'a stream that is not transferred': () => new ReadableStream(),
  'a port that is not transferred': () => new MessageChannel().port1,
  ...(JSON.rawJSON && { 'raw JSON': () => JSON.rawJSON('1') }),
}

/** Nodes differ on whether these can be cloned. */
const UP_TO_NODE = {
  URL: () => new URL('file:///'),
  'a subclass of URL': () =>
    new (class extends URL {
      a = 1
    })('file:///'),
  URLSearchParams: () => new URLSearchParams('a=1'),
  Headers: () => new Headers({ a: '1' }),
  AbortSignal: () => new AbortController().signal,
  'a subclass of EventTarget': () =>
    new (class extends EventTarget {
      a = 1
    })(),
  'process.env': () => process.env,
  Math: () => Math,
}

describe.each(WAYS)('through $name', ({ call, roundTrip, failure }) => {
  test.each(Object.keys(REFUSED))('%s is refused, and the pool goes on', async (name) => {
    const value = { in: [REFUSED[name]()] }
    expect(() => structuredClone(value)).toThrow()
    const error = await failure('echo', [value])
    expect(error.name).toBe('DataCloneError')
    expect(error.message).toContain('cannot be sent')
    expect(await roundTrip({ in: [1] })).toEqual({ in: [1] })
  })

  test('a result that cannot be sent is refused, and the thread lives on', async () => {
    await call(() => void (globalThis.mark = 'same thread'))
    for (const target of [() => () => {}, () => ({ a: Symbol() }), () => [new WeakSet()]]) {
      expect((await failure(target)).name).toBe('DataCloneError')
    }
    expect(await call(() => globalThis.mark)).toBe('same thread')
  })

  test('a module namespace is refused', async () => {
    const error = await failure(() =>
      process.getBuiltinModule('node:module').createRequire(`${process.cwd()}/`)(
        './test/values/data.mjs',
      ),
    )
    expect(error.name).toBe('DataCloneError')
    expect(error.message).toContain('module namespace')
  })

  test.each(Object.keys(UP_TO_NODE))('%s does as structuredClone does here', async (name) => {
    const value = UP_TO_NODE[name]()
    const [ours, theirs] = await Promise.allSettled([
      roundTrip(value),
      (async () => structuredClone(value))(),
    ])
    expect(ours.reason?.name).toBe(theirs.reason?.name)
    assertSame(ours.value, theirs.value)
  })

  test('a Blob arrives, and is one object wherever it appears', async () => {
    class Upload {
      blob = new Blob(['hello'], { type: 'text/plain' })
    }
    const upload = new Upload()
    const [{ blob }, map] = await roundTrip([upload, new Map([[upload.blob, Buffer.from('b')]])])
    expect([await blob.text(), blob.type]).toEqual(['hello', 'text/plain'])
    expect(map.get(blob)).toEqual(Buffer.from('b'))
  })

  test('a subclass of Blob with fields is a Blob, not plain data', async () => {
    const blob = await roundTrip(
      new (class extends Blob {
        a = 1
      })(['hello']),
    )
    expect(await blob.text()).toBe('hello')
  })

  test('keys arrive', async () => {
    const secret = createSecretKey(Buffer.from('secret'))
    const web = await webcrypto.subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, true, [
      'sign',
    ])
    const result = await roundTrip({ secret, web })
    expect(result.secret.equals(secret)).toBe(true)
    expect(KeyObject.from(result.web).equals(KeyObject.from(web))).toBe(true)
  })

  test("Node's other cloneable objects arrive", async () => {
    const [list, histogram] = [new BlockList(), createHistogram()]
    list.addAddress('127.0.0.1')
    histogram.record(7)
    const result = await roundTrip({ list, histogram })
    expect([result.list.check('127.0.0.1'), result.histogram.max]).toEqual([true, 7])
  })

  test('a WebAssembly module arrives, and a shared memory stays shared', async () => {
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true })
    const result = await roundTrip({ memory, module: new WebAssembly.Module(EMPTY_WASM) })
    new Uint8Array(memory.buffer)[0] = 42
    expect(new Uint8Array(result.memory.buffer)[0]).toBe(42)
    expect(result.module).toBeInstanceOf(WebAssembly.Module)
  })

  test('a transferred port stays connected, with its waiting messages', async () => {
    const { port1, port2 } = new MessageChannel()
    port2.postMessage('early')
    const { port } = await roundTrip({ port: port1 }, [port1])
    expect(await once(port, 'message')).toEqual(['early'])
    port.close()
  })

  test('a port that Node refuses fails the call, and detaches nothing', async () => {
    const [{ port1 }, buffer] = [new MessageChannel(), new ArrayBuffer(8)]
    structuredClone(port1, { transfer: [port1] }).close()
    const error = await failure('echo', [port1], { transfer: [buffer, port1] })
    expect([error.name, buffer.byteLength]).toEqual(['DataCloneError', 8])
    expect(await roundTrip(1)).toBe(1)
  })

  test('a transferred stream can be read', async () => {
    const stream = new Blob(['streamed']).stream()
    const result = await roundTrip(stream, [stream])
    expect(await text(result)).toBe('streamed')
  })
})

test('the ports and streams of a call that never starts are closed', async () => {
  const latch = new Int32Array(new SharedArrayBuffer(4))
  const busy = pool.run((latch) => Atomics.wait(latch, 0, 0), [latch])
  const { port1, port2 } = new MessageChannel()
  const closed = once(
    port2.on('message', () => {}),
    'close',
  )
  let stream
  const cancelled = new Promise((cancel) => (stream = new ReadableStream({ cancel })))

  const controller = new AbortController()
  const options = { transfer: [port1, stream], signal: controller.signal }
  const queued = pool.run('echo', [{ port1, stream }], options)
  controller.abort()
  await expect(queued).rejects.toBe(controller.signal.reason)
  Atomics.store(latch, 0, 1)
  Atomics.notify(latch, 0)
  await Promise.all([busy, closed, cancelled])
})
