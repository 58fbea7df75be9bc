// A thread's life: it joins its pool, loads the module, serves calls, and exits when told.

import { setImmediate } from '../clock.js'
import type { Boot } from '../message/boot.js'
import { counts, on, retain } from '../message/inbox.js'
import { addPort, listenForSharedMemory } from '../message/ports.js'
import { inbox } from '../message/thread.js'
import { native } from '../native.js'
import { becomeHost } from './current.js'
import { dieOf, exitWhen, holdThread, isExiting, reportEnd } from './exit.js'
import { loadExports } from './exports.js'
import { link } from './link.js'
import { redirectOutput } from './output.js'
import { startRunner } from './runner.js'
import { host, Running, thread, within } from './running.js'
import { Target, Targets } from './targets.js'

export function boot(message: Boot): void {
  listenForSharedMemory()
  const worker = native.workerAttach(inbox, message.nativeId, message.worker)
  if (worker === null) return void process.exit(0)
  Object.assign(link, { worker, nativeId: message.nativeId, owner: message.owner })
  thread.isPool = !message.isActor
  addPort(message.owner, message.port)
  becomeHost(host)
  reportEnd()
  redirectOutput(message.terminals)
  retain()
  holdThread(false)

  let teardown: () => unknown = () => {}
  const loading = load(message).then((loaded) => (teardown = loaded), dieOf)
  on(native.FrameKind.Exit, (frame) => exitWhen(frame.field(0), loading, () => teardown()))
}

/** Nothing holds the thread while it loads, so a module that waits for nothing ends it. */
function onStalled(): void {
  if (!isExiting())
    dieOf(new Error('Its top-level await never settled, and nothing is left that could settle it'))
}

/** Returns what the thread must run before an orderly end. */
async function load(message: Boot): Promise<() => unknown> {
  const onIdle = (): void =>
    void setImmediate(() => process.getActiveResourcesInfo().length === 0 && onStalled())
  process.on('beforeExit', onIdle)
  const exports = await loadExports(message.module)
  process.off('beforeExit', onIdle)
  holdThread(true)
  const [around, teardown] = [message.around, message.teardown].map((name) =>
    name === undefined ? undefined : new Target(exports.holderOf(name), name),
  )
  const targets = new Targets(exports)
  counts.expected++
  if (!isExiting()) startRunner(targets, around, message.measuresHeap)
  return () => (teardown === undefined ? dispose(targets.instance) : runTeardown(teardown))
}

function dispose(instance: Targets['instance']): unknown {
  return (instance?.[Symbol.asyncDispose] ?? instance?.[Symbol.dispose])?.call(instance)
}

async function runTeardown(target: Target): Promise<void> {
  const teardown = await target.resolve()
  // It is no call of the pool's, so it counts as ended, and can ask nothing of its owner.
  const call = Object.assign(new Running(0, native.CallKind.Setup, 0), { target, ended: true })
  await within(call, () => Reflect.apply(teardown, target.holder, []))
}
