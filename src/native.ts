import type * as Binding from '../native/binding.js'

function load(): typeof Binding {
  try {
    return { ...require('../native/binding.js') }
  } catch (cause) {
    throw new Error(
      `wakepool could not load its binary for ${process.platform}-${process.arch}. ` +
        'For Linux, macOS and Windows on x64 and arm64, it comes among the optional dependencies: ' +
        'install again, on this platform, without omitting them. ' +
        'To build one from source, install Rust (https://rustup.rs), run `npm pack` ' +
        "in a clone of wakepool's repository, and install the tarball.",
      { cause },
    )
  }
}

/** The Rust side. Its types are generated from `crates/node`. */
export const native = load()
