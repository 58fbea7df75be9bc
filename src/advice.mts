// Words that several errors share. `scripts/bundle.mjs` imports them too.

export const ADD_PLUGIN =
  "add wakepool's plugin to the bundler (see docs/bundlers.md in the package)"

/** For an error that comes of a bundler having moved this code away from its other files. */
export const BUNDLED_ADVICE = `If wakepool was bundled, ${ADD_PLUGIN}, or keep it external and ship it in node_modules.`
