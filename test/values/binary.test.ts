import { describe, expect, test } from 'vitest'
import { assertSame } from './same.js'
import { WAYS } from './trip.js'

const VIEWS = Object.getOwnPropertyNames(globalThis)
  .filter((name) => /^(\w+\d\w*Array|DataView)$/.test(name))
  .map((name) => globalThis[name])

const counting = (length) => Uint8Array.from({ length }, (_, i) => i % 251)
const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength)

describe.each(WAYS)('through $name', ({ call, roundTrip, failure }) => {
  describe('copying', () => {
    test.each([0, 8, 72, 4096, 1 << 20])('every kind of view, of %i bytes', async (size) => {
      expect(VIEWS.length).toBeGreaterThanOrEqual(12)
      const { buffer } = counting(size)
      const views = VIEWS.map((View) => new View(buffer.slice(0)))
      assertSame(await roundTrip(views), structuredClone(views))
    })

    test.each([8, 8000])('a view on %i bytes of a buffer carries only those', async (size) => {
      const { buffer } = counting(10_000)
      const views = VIEWS.map((View) => new View(buffer, 16, size / (View.BYTES_PER_ELEMENT ?? 1)))
      const own = VIEWS.map((View) => new View(buffer.slice(16, 16 + size)))
      assertSame(await roundTrip(views), own)
    })

    test.each([0, 2, 100, 5000])(
      'a Buffer of %i bytes stays one, on a store of its own',
      async (size) => {
        const data = Buffer.from('x'.repeat(size))
        const [received] = (await roundTrip({ in: new Map([[1, [data]]]) })).in.get(1)
        expect(Buffer.isBuffer(received)).toBe(true)
        expect(received.equals(data)).toBe(true)
        expect(received.buffer.byteLength).toBe(size)
      },
    )

    test('a view that appears twice is one, and views on a whole buffer still share it', async () => {
      const bytes = counting(16)
      const value = [bytes, bytes, new Uint32Array(bytes.buffer), bytes.buffer]
      assertSame(await roundTrip(value), structuredClone(value))
    })

    test('a view cannot mislead with properties of its own', async () => {
      const lies = { length: { value: 1 }, byteLength: { value: 1 }, byteOffset: { value: 1 } }
      assertSame(await roundTrip(Object.defineProperties(counting(8), lies)), counting(8))
    })

    test.each([0, 8, 5000])('a resizable buffer of %i bytes stays resizable', async (size) => {
      const buffer = new ArrayBuffer(size, { maxByteLength: 9000 })
      new Uint8Array(buffer).set(counting(size))
      assertSame(await roundTrip([buffer, new Uint8Array(buffer)]), [buffer, counting(size)])
    })

    test('detached buffers, and views that have lost their bytes, are refused', async () => {
      const detached = new ArrayBuffer(8)
      const shrunk = new ArrayBuffer(8, { maxByteLength: 8 })
      const views = [detached, shrunk].flatMap((b) => [
        new Uint8Array(b, 4, 4),
        new DataView(b, 4, 4),
      ])
      structuredClone(detached, { transfer: [detached] })
      shrunk.resize(2)
      for (const value of [detached, ...views]) {
        const error = await failure('echo', [value])
        expect(error.name).toBe('DataCloneError')
        expect(error.message).toMatch(/detached/)
      }
      expect(await roundTrip(1)).toBe(1)
    })

    test('a buffer that a later getter detaches is refused', async () => {
      const buffer = new ArrayBuffer(100_000)
      const later = {
        get a() {
          return structuredClone(1, { transfer: [buffer] })
        },
      }
      expect((await failure('echo', [buffer, later])).name).toBe('DataCloneError')
    })
  })

  describe('transferring', () => {
    test('detaches what is listed and nothing else, in the value or not', async () => {
      const [moved, copied, absent] = [counting(8), counting(8), counting(8)]
      const result = await call('echo', [{ moved, copied }], {
        transfer: [moved.buffer, absent.buffer],
      })
      assertSame(result, { moved: counting(8), copied: counting(8) })
      expect([moved.length, copied.length, absent.length]).toEqual([0, 8, 0])
    })

    test('views keep their offsets and share their buffer, and a Buffer stays one', async () => {
      const make = ({ buffer }) => [
        buffer,
        Buffer.from(buffer, 3, 2),
        ...VIEWS.map((V) => new V(buffer, 8, 2)),
      ]
      const bytes = counting(64)
      assertSame(await roundTrip(make(bytes), [bytes.buffer]), make(counting(64)))
    })

    test("a view still follows a resizable buffer's length", async () => {
      const buffer = new ArrayBuffer(8, { maxByteLength: 16 })
      const value = [new Uint8Array(buffer), new Uint8Array(buffer, 0, 8), buffer]
      const [following, fixed, received] = await roundTrip(value, [buffer])
      received.resize(16)
      expect([following.length, fixed.length]).toEqual([16, 8])
    })

    test('the store that small Buffers share is copied from, never detached', async () => {
      const [hi, other] = [Buffer.from('hi'), Buffer.from('other')]
      expect(hi.buffer.byteLength).toBeGreaterThan(2)
      const result = await call('echo', [hi], { transfer: [hi.buffer, other.buffer] })
      expect([`${result}`, result.buffer.byteLength]).toEqual(['hi', 2])
      expect([`${hi}`, `${other}`, `${Buffer.from('new')}`]).toEqual(['hi', 'other', 'new'])
    })

    test('a buffer that only has the size of that store is detached', async () => {
      const buffer = new ArrayBuffer(Buffer.poolSize)
      expect((await roundTrip(buffer, [buffer])).byteLength).toBe(Buffer.poolSize)
      expect(buffer.byteLength).toBe(0)
    })

    test('a value that cannot be sent detaches nothing', async () => {
      const buffer = new ArrayBuffer(8)
      const error = await failure('echo', [buffer, () => {}], { transfer: [buffer] })
      expect([error.name, buffer.byteLength]).toEqual(['DataCloneError', 8])
    })

    test('a bad list is refused, and detaches nothing', async () => {
      const [buffer, detached] = [new ArrayBuffer(8), new ArrayBuffer(8)]
      structuredClone(detached, { transfer: [detached] })
      for (const item of [
        buffer,
        null,
        1,
        {},
        new Uint8Array(1),
        new SharedArrayBuffer(1),
        new Blob([]),
      ]) {
        const error = await failure('echo', [1], { transfer: [buffer, item] })
        expect(error).toBeInstanceOf(TypeError)
        expect(error.message).toContain('transfer[1]')
      }
      expect(await failure('echo', [1], { transfer: buffer })).toBeInstanceOf(TypeError)
      const error = await failure('echo', [1], { transfer: [buffer, detached] })
      expect([error.name, buffer.byteLength]).toEqual(['DataCloneError', 8])
    })
  })

  describe('shared memory', () => {
    test('stays shared, under every kind of view', async () => {
      const memory = new SharedArrayBuffer(32)
      const views = [Buffer.from(memory, 8, 2), ...VIEWS.map((View) => new View(memory, 8, 2))]
      const [received, ...receivedViews] = await roundTrip([memory, ...views])
      new Uint8Array(memory)[8] = 42
      receivedViews.forEach((view, i) => {
        expect(view.constructor).toBe(views[i].constructor)
        expect(view.buffer).toBe(received)
        expect([view.byteLength, bytesOf(view)[0]]).toEqual([views[i].byteLength, 42])
      })
    })

    test('grows on both sides', async () => {
      const memory = new SharedArrayBuffer(8, { maxByteLength: 16 })
      const view = await roundTrip(new Uint8Array(memory))
      memory.grow(16)
      expect(view.length).toBe(16)
    })

    test('only the views that followed its length still do, and all share one buffer', async () => {
      const memory = new SharedArrayBuffer(16, { maxByteLength: 32 })
      const views = VIEWS.flatMap((View) => [
        new View(memory, 8),
        new View(memory, 8, 8 / (View.BYTES_PER_ELEMENT ?? 1)),
      ])
      const [received, ...receivedViews] = await roundTrip([memory, ...views])
      memory.grow(32)
      expect(receivedViews.map((view) => view.byteLength)).toEqual(VIEWS.flatMap(() => [24, 8]))
      expect(receivedViews.every((view) => view.buffer === received)).toBe(true)
    })

    test('a view that follows its length may end short of it', async () => {
      const memory = new SharedArrayBuffer(8, { maxByteLength: 32 })
      const view = new Float64Array(memory)
      memory.grow(11)
      const received = await roundTrip(view)
      memory.grow(32)
      expect(received.length).toBe(4)
    })
  })
})
