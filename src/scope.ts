import { AsyncResource } from 'node:async_hooks'

/** The async context in which it was made, to run code in later. */
export class Scope extends AsyncResource {
  constructor() {
    super('wakepool')
  }

  /** Tools that look for open handles ask this. */
  hasRef(): boolean {
    return false
  }
}

/** The context in which this package was loaded, which belongs to no call. */
export const rootScope = new Scope()
