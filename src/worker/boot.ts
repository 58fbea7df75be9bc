import { addDriver, attend } from '../reactor.js'
import type { Boot } from '../wire/boot.js'
import { enterPoolThread } from './current.js'
import { Exports, loadExports } from './exports.js'
import { dieOf, exit, hasLoaded, noteLoaded, reportEnd } from './last-words.js'
import { Link } from './link.js'
import { redirectOutput } from './output.js'
import { Runner } from './runner.js'
import { Targets } from './targets.js'

/** A thread's life: it takes its seat, loads the module, serves calls, and ends when told. */
export async function boot(message: Boot): Promise<void> {
  const link = new Link(message)
  reportEnd(link)
  redirectOutput(link)

  let instance: Partial<Disposable & AsyncDisposable> | undefined
  const { promise: constructorArgs, resolve: construct } = Promise.withResolvers<unknown[]>()

  let leaving = false

  async function leave(): Promise<void> {
    leaving = true
    // Node leaks the descriptor of a file that it is opening as a thread ends.
    if (!hasLoaded()) return
    try {
      const dispose = instance?.[Symbol.asyncDispose] ?? instance?.[Symbol.dispose]
      if (dispose !== undefined) await dispose.call(instance)
    } catch (error) {
      dieOf(link, error)
    }
    exit(0)
  }

  const runner = new Runner(link, message.concurrency, { construct, exit: () => void leave() })
  enterPoolThread(() => runner.currentCall())
  addDriver(runner)
  runner.serveCalls()
  attend()

  try {
    if (leaving) exit(0)
    let exports = await loadExports(message.module)
    if (leaving) exit(0)
    const { className } = message
    if (className !== undefined) {
      const Class = await exports.holderOf(className)[className]
      instance = Reflect.construct(Class as ObjectConstructor, await constructorArgs)
      exports = new Exports([instance], `the class ${className}`)
    }
    noteLoaded()
    if (leaving) await leave()
    else runner.open(new Targets(link.seat, exports))
  } catch (error) {
    dieOf(link, error)
  }
}
