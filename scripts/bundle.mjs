// Bundles src/ into dist/. CommonJS holds the one copy of the code and its state;
// each ES module entry only names its exports.

import { rmSync, writeFileSync } from 'node:fs'
import { build } from 'rolldown'

const entries = {
  index: 'src/index.ts',
  testing: 'src/testing/index.ts',
  worker: 'src/worker/main.ts',
}

const GETTER =
  /Object\.defineProperty\(exports, "(\w+)", \{[^{]*\{\s*return ([\w$]+);\s*\}\s*\}\);/g

/** Chunks share their names through getters, each of which every thread would run and optimise. */
function plainExports(code) {
  return code.replace(GETTER, (getter, name, local) =>
    code.includes(`\nlet ${local} `) || code.includes(`\nlet ${local};`)
      ? getter
      : `exports.${name} = ${local};`,
  )
}

rmSync('dist', { recursive: true, force: true })
const { output } = await build({
  input: entries,
  platform: 'node',
  external: [/native\/binding\.js$/, '@sinonjs/fake-timers'],
  makeAbsoluteExternalsRelative: false,
  transform: { target: 'node26' },
  plugins: [{ name: 'plain-exports', renderChunk: plainExports }],
  output: {
    dir: 'dist',
    format: 'cjs',
    strict: true,
    // Every thread scans this code as it starts. The declarations keep the comments.
    comments: false,
    chunkFileNames: '[name].js',
    // A thread parses all that it loads, so a pool's threads get only `shared` and `worker`.
    codeSplitting: {
      groups: [
        {
          name: 'shared',
          test: /src[\\/](codec|wire|task.task\.ts|worker.current|(?!index)\w+\.ts)/,
        },
        { name: 'runtime', test: /src[\\/](pool|task)[\\/]/ },
      ],
    },
  },
})

for (const { name, exports, isEntry } of output) {
  if (!isEntry || name === 'worker') continue
  writeFileSync(
    `dist/${name}.mjs`,
    `import { createRequire } from 'node:module'\n` +
      `export const { ${exports.join(', ')} } = createRequire(import.meta.url)('./${name}.js')\n`,
  )
  writeFileSync(`dist/${name}.d.mts`, `export * from './${entries[name].slice(4, -3)}.js'\n`)
}
