// Where this package's own files are. `scripts/bundle.mjs` writes them side by side in `dist/`.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ADD_PLUGIN, BUNDLED_ADVICE } from './advice.mjs'

type Api = typeof import('./index.js')

// Tracers such as @vercel/nft find the files through these calls, so each keeps a literal name.
const WORKER = join(__dirname, 'wakepool-worker.js')
const API = join(__dirname, 'index.js')
const OWN_FILES = [WORKER, join(__dirname, 'shared.js'), join(__dirname, 'runtime.js')]

let checked = false
let api: Api | undefined

/** The path of the script that a worker runs. Throws if that, or what it loads, is missing. */
export function workerEntry(): string {
  if (checked) return WORKER
  const missing = OWN_FILES.find((file) => !existsSync(file))
  if (missing !== undefined) {
    throw new Error(`wakepool cannot start a thread: ${missing} is missing. ${BUNDLED_ADVICE}`)
  }
  checked = true
  return WORKER
}

/** The package's main entry, which a worker loads only when it needs tasks or pools. */
export function loadApi(): Api {
  return (api ??= require(API) as Api)
}

/** Whether a stack frame's file name is one of this package's. */
export function isOwnFile(name: string): boolean {
  return OWN_FILES.includes(name)
}

/** Sentences for a `LOAD` error, if there is no file at the module's `file:` URL. */
export function missingModuleAdvice(url: string): string | undefined {
  try {
    if (existsSync(fileURLToPath(url))) return undefined
  } catch {
    // The URL names no path at all, which the error's cause says.
    return undefined
  }
  return `That file does not exist. Check the module option. If the app was bundled, ${ADD_PLUGIN}, or ship the module beside it.`
}
