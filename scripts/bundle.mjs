// Bundles src/ into dist/. CommonJS holds the one copy of the code and its state;
// each ES module entry only names its exports.

import { rmSync, writeFileSync } from 'node:fs'
import { build } from 'rolldown'
import { BUNDLED_ADVICE } from '../src/advice.mts'

/** Each public entry's name in dist/, and its source in src/. */
const entries = { index: 'index', testing: 'testing/index' }

/** A thread parses all that it loads, so the code is split by who needs it. First match wins. */
const groups = [
  // Every thread.
  {
    name: 'shared',
    test: /src[\\/]((codec|message)[\\/]|task.task\.ts|worker.current\.ts|(?!index\.)[\w-]+\.m?ts)/,
  },
  // Only a thread that imports the package. The rest of `worker/` goes in the worker's script.
  { name: 'runtime', test: /src[\\/](pool|call|task)[\\/]/ },
]

/**
 * Chunks export through getters, which every thread would run and optimise at each use.
 * This ends a chunk by swapping them for their values. A `let` can change, so it keeps its getter.
 */
function plainExports(code, { exports, isEntry }) {
  if (isEntry) return null
  // rolldown tells apart variables of one name by a `$` and a number.
  const stem = (name) => name.replace(/\$\d+$/, '')
  const variables = this.parse(code)
    .body.filter(({ kind }) => kind === 'let')
    .flatMap(({ declarations }) => declarations.map(({ id }) => stem(id.name ?? '')))
  const members = exports.map((name) =>
    variables.includes(stem(name))
      ? `get ${name}() { return exports.${name} }`
      : `${name}: exports.${name}`,
  )
  return `${code}\nmodule.exports = { ${members.join(', ')} };\n`
}

rmSync('dist', { recursive: true, force: true })
const { output } = await build({
  input: {
    ...Object.fromEntries(Object.entries(entries).map(([name, file]) => [name, `src/${file}.ts`])),
    // No file of a user's has this name, so `src/files.ts` can tell when it was left behind.
    'wakepool-worker': 'src/worker/main.ts',
  },
  platform: 'node',
  external: [/native\/binding\.js$/],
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
    codeSplitting: { groups },
  },
})

/** A bundler takes in this file, and cannot see the `require` that loads the rest. */
const moduleEntry = (name, exports) => `import { createRequire } from 'node:module'
if (!process.getBuiltinModule('node:fs').existsSync(\`\${import.meta.dirname}/wakepool-worker.js\`)) {
  throw new Error(${JSON.stringify(`wakepool's own files are missing. ${BUNDLED_ADVICE}`)})
}
export const { ${exports.join(', ')} } = createRequire(import.meta.url)('./${name}.js')
`

for (const { name, exports } of output.filter((chunk) => chunk.name in entries)) {
  writeFileSync(`dist/${name}.mjs`, moduleEntry(name, exports))
  writeFileSync(`dist/${name}.d.mts`, `export * from './${entries[name]}.js'\n`)
}

// Not in dist/: Next.js ships all of that folder with an app, and every package that it imports.
await build({
  input: { index: 'src/plugin/index.ts', loader: 'src/plugin/loader.ts' },
  platform: 'node',
  external: [/^rolldown/, 'unplugin'],
  output: { dir: 'plugin', format: 'cjs', strict: true, cleanDir: true },
})
