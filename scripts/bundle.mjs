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
 * Chunks export through getters, which every thread would define, run and optimise.
 * This replaces them with one object of values. A `let` can change, so it keeps a getter.
 */
function plainExports(code, { exports, isEntry }) {
  if (isEntry) return null
  const { body } = this.parse(code)
  const variables = body
    .filter(({ kind }) => kind === 'let')
    .flatMap(({ declarations }) => declarations.map(({ id }) => id.name))
  // Each is `Object.defineProperty(exports, name, { enumerable: true, get() { return local } })`.
  const getters = body.slice(-exports.length)
  const members = getters.map(({ expression }) => {
    const [, { value: name }, { properties }] = expression.arguments
    const local = properties[1].value.body.body[0].argument.name
    return variables.includes(local) ? `get ${name}() { return ${local} }` : `${name}: ${local}`
  })
  return `${code.slice(0, getters[0].start)}module.exports = { ${members.join(', ')} };\n`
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
    // V8 keeps any other text at two bytes a character.
    charset: 'ascii',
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
