import assert from 'node:assert/strict'
import { types } from 'node:util'

/** All that an object holds, as a flat list. */
function contents(object) {
  if (ArrayBuffer.isView(object)) return [object.byteOffset, object.byteLength, object.buffer]
  const properties = []
  for (const key of Reflect.ownKeys(object)) {
    const { value, enumerable, writable, configurable } = Object.getOwnPropertyDescriptor(
      object,
      key,
    )
    properties.push(key, value, enumerable, writable, configurable)
  }
  if (types.isMap(object)) return [...properties, ...[...object].flat()]
  if (types.isSet(object)) return [...properties, ...object]
  if (types.isRegExp(object)) return [...properties, object.source, object.flags]
  if (types.isDate(object) || types.isBoxedPrimitive(object))
    return [...properties, object.valueOf()]
  if (types.isArrayBuffer(object)) {
    return [
      ...properties,
      object.resizable,
      object.maxByteLength,
      Buffer.from(object).toString('latin1'),
    ]
  }
  return properties
}

/** Stricter than deep equality: order, attributes and which objects are one must match too. */
export function assertSame(actual, expected) {
  const twins = new Map()
  const taken = new Set()
  const pending = [[actual, expected]]
  while (pending.length > 0) {
    const [a, b] = pending.pop()
    if (typeof b !== 'object' || b === null) {
      assert.equal(a, b)
    } else if (twins.has(b)) {
      assert.ok(twins.get(b) === a, 'one object became two')
    } else {
      assert.ok(!taken.has(a), 'two objects became one')
      twins.set(b, a)
      taken.add(a)
      assert.equal(Object.getPrototypeOf(a), Object.getPrototypeOf(b))
      const [got, wanted] = [contents(a), contents(b)]
      assert.equal(got.length, wanted.length, 'the contents differ in number')
      wanted.forEach((value, i) => {
        if (typeof value === 'object' || !Object.is(got[i], value)) pending.push([got[i], value])
      })
    }
  }
}
