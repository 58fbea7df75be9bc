// What a pool or an actor arrives as on another thread, and `currentCall().pool`.

import { provideHandles } from '../message/handles.js'
import { release, retain } from '../message/inbox.js'
import { listenForSharedMemory } from '../message/ports.js'
import { isTask, runAsync } from '../task/index.js'
import { shareExecutor } from '../worker/current.js'
import { Callable } from './callable.js'
import { Client } from './client.js'
import { Parallel } from './parallel.js'
import type { Untyped } from './types.js'

/** An actor, on a thread that it was sent to. */
export class ActorHandle<Methods = Untyped> extends Callable<Methods, false> {}

/**
 * A pool, on a thread that it was sent to. `Nested` is true for `currentCall().pool`, whose calls
 * take no `priority`, `main` or `key`.
 */
export class PoolHandle<Exports = Untyped, Nested = false> extends Parallel<Exports, Nested> {}

/** By native id. */
const clients = new Map<number, WeakRef<Client>>()
const unreachable = new FinalizationRegistry<number>((nativeId) => {
  if (clients.get(nativeId)?.deref() === undefined) clients.delete(nativeId)
  release()
})
/** For the pool that this thread belongs to. */
let own: Client | undefined

function plain(nativeId: number): object {
  const known = clients.get(nativeId)?.deref()
  if (known !== undefined) return known.pool!
  const client = Client.open(nativeId)
  retain()
  listenForSharedMemory()
  unreachable.register(client, nativeId)
  clients.set(nativeId, new WeakRef(client))
  return client.info.isActor ? new ActorHandle(client) : new PoolHandle(client)
}

provideHandles({
  plain,
  nested: (nativeId, parent) => new PoolHandle(new Client((own ??= Client.open(nativeId)), parent)),
})
shareExecutor({ isTask, runAsync })
