import { AsyncLocalStorage } from 'node:async_hooks'

/** Each call and each map is made in a context of its own, as a server's request would be. */
export const request = new AsyncLocalStorage()
