// A stand-in replaces a global function, and has the same name, length and properties. It
// calls the real one unless an execution's code is running, so a module may keep it afterwards.

import { current } from './current.js'
import type { Execution } from './execution.js'

/** What a stand-in does for an execution's code. `real` makes the call that it replaces. */
export type Virtual<Args extends unknown[]> = (
  execution: Execution,
  args: Args,
  real: (...args: unknown[]) => unknown,
) => unknown

/** A function has one stand-in for good, so that one kept from an earlier exploration is equal. */
const standIns = new WeakMap<Function, Function>()

/** With `new`, it constructs `real`, from what `newArgs` makes of the arguments. */
export function standIn<Args extends unknown[]>(
  real: Function,
  virtual: Virtual<Args>,
  newArgs = (_: Execution, args: unknown[]) => args,
): Function {
  function call(self: unknown, args: unknown[]): unknown {
    if (current === undefined) return Reflect.apply(real, self, args)
    return virtual(current, args as Args, (...given) => Reflect.apply(real, self, given))
  }
  function constructible(this: unknown, ...args: unknown[]): unknown {
    if (!new.target) return call(this, args)
    const given = current === undefined ? args : newArgs(current, args)
    return Reflect.construct(real, given, new.target === constructible ? real : new.target)
  }
  const { method } = {
    method(...args: unknown[]): unknown {
      return call(this, args)
    },
  }
  return standIns.getOrInsertComputed(real, () => {
    const made = 'prototype' in real ? constructible : method
    Object.defineProperties(made, Object.getOwnPropertyDescriptors(real))
    // Some libraries read a function's name, or whether it is native, from its source text.
    Object.defineProperty(made, 'toString', { value: toString, writable: true, configurable: true })
    function toString(this: Function): string {
      return Function.prototype.toString.call(this === made ? real : this)
    }
    standIns.set(made, made)
    return made
  })
}

/** Changes properties, and has `cleanUp` put them back. */
export class Patcher {
  private readonly cleanUp: DisposableStack

  constructor(cleanUp: DisposableStack) {
    this.cleanUp = cleanUp
  }

  value(object: object, name: string, value: unknown): void {
    this.redefine(object, name, ({ enumerable = false }) => ({ value, enumerable, writable: true }))
  }

  /** A test environment, such as jsdom, may lack the function, and then it is left out. */
  method<Args extends unknown[]>(object: object, name: string, virtual: Virtual<Args>): void {
    const real: unknown = Reflect.get(object, name)
    if (typeof real === 'function') this.value(object, name, standIn(real, virtual))
  }

  getter(object: object, name: string, virtual: Virtual<[]>): void {
    this.redefine(object, name, (old) =>
      old.get ? { ...old, get: standIn(old.get, virtual) as () => unknown } : old,
    )
  }

  /** Changes the property where it is defined, which may be on a prototype. */
  private redefine(
    object: object | null,
    name: string,
    change: (old: PropertyDescriptor) => PropertyDescriptor,
  ): void {
    if (object === null) return
    const old = Object.getOwnPropertyDescriptor(object, name)
    if (old === undefined) return this.redefine(Object.getPrototypeOf(object), name, change)
    // The global object of a `vm` context, such as Jest's, takes a missing attribute for false.
    Object.defineProperty(object, name, { ...change(old), configurable: true })
    this.cleanUp.defer(() => void Object.defineProperty(object, name, old))
  }
}
