// npm runs this for `npm pack`, for `npm install` in a clone, and to install from a git URL.
// It never runs for a tarball or a registry package.

// `npm ci` only installs: the commands that follow it build for themselves.
if (process.env.npm_command !== 'ci') await import('./setup.mjs')
