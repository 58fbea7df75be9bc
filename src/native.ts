import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads'
import type * as Binding from '../native/binding.js'
import { BUNDLED_ADVICE } from './advice.mjs'

/** napi's loader keeps only the messages of the errors that it met, as a chain of causes. */
function addonsAreDisabled(error: unknown): boolean {
  if (!Error.isError(error)) return false
  return error.message.includes('loading addons is disabled') || addonsAreDisabled(error.cause)
}

function explain(cause: unknown): string {
  if (addonsAreDisabled(cause)) {
    const mend =
      process.permission?.has('addon') === false
        ? 'with --allow-addons, which --permission needs'
        : 'without --no-addons'
    return `wakepool needs its native addon, and this process may not load one. Run Node ${mend}.`
  }
  return (
    `wakepool could not load its binary for ${process.platform}-${process.arch}. ` +
    'For Linux, macOS and Windows on x64 and arm64, it comes among the optional dependencies: ' +
    'install again, on this platform, without omitting them. ' +
    'To build one from source, install Rust (https://rustup.rs), run `npm pack` ' +
    `in a clone of wakepool's repository, and install the tarball. ${BUNDLED_ADVICE}`
  )
}

function load(): typeof Binding {
  try {
    // A new thread skips the search for the binary: it must load this very one anyway.
    const found = getEnvironmentData(__filename) as string | undefined
    if (found !== undefined) return { ...require(found) }
    const binding = require('../native/binding.js')
    const binary = module.children?.at(-1)?.children.find(({ exports }) => exports === binding)
    setEnvironmentData(__filename, binary?.filename)
    return { ...binding }
  } catch (cause) {
    throw new Error(explain(cause), { cause })
  }
}

/** The Rust side. Its types are generated from `crates/node`. */
export const native = load()
