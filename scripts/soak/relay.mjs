// The targets of a second pool, which calls the first through a handle.

export function relay(handle, target, args, options) {
  return handle.run(target, args, { ...options, main: { pair: (value) => [args[0], value] } })
}

/** Dies with its call under way, which must be cancelled, or the pool could never close. */
export function relayAndExit(handle, args) {
  handle.run('untilCancelled', args).catch(() => {})
  process.exit(1)
}
