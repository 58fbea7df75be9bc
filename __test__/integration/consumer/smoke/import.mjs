import assert from 'node:assert'
import { createRequire } from 'node:module'
import * as wakepool from 'wakepool'
import smoke from './smoke.cjs'

assert.deepStrictEqual({ ...wakepool }, { ...createRequire(import.meta.url)('wakepool') })
console.log(await smoke(wakepool, new URL('./work.mjs', import.meta.url)))
