// Bundles worker modules. rolldown does it under every bundler, so that it is written once.

import { isAbsolute } from 'node:path'
import { build, type InputOptions, type Plugin } from 'rolldown'
import { folderOf, MENTIONS_WAKEPOOL, rewrite, SCRIPT } from './rewrite.js'

/** rolldown's options for each worker module, such as `external`, `resolve` and `plugins`. */
export type PluginOptions = Omit<InputOptions, 'input'>

/** What no bundle may hold: a worker module must share wakepool's state with its thread. */
export const EXTERNAL = /^(wakepool$|wakepool\/|@wakepool\/)/

/** Tracers follow `require.resolve` to the module, and on to what that imports. */
const URL_SOURCE =
  "module.exports = require('node:url').pathToFileURL(require.resolve('./module.mjs'))\n"

/** The output is an ES module, and CommonJS dependencies expect these. */
const DEFINE = { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' }

/** The worker modules of one project. */
export class WorkerModules {
  /** What has been bundled so far, by each file's path in the generated package. */
  readonly files = new Map<string, string | Uint8Array>()
  readonly #root: string
  readonly #options: PluginOptions

  constructor(root: string, options: PluginOptions) {
    this.#root = root
    this.#options = options
  }

  /** Bundles the modules that `file` names. Gives its new code, and the files that went into them. */
  async transform(
    source: string,
    file: string,
  ): Promise<{ code: string; inputs: string[] } | undefined> {
    const rewritten = rewrite(source, file, this.#root)
    if (rewritten === undefined) return undefined
    // A worker module can name worker modules of its own, which join this loop.
    const paths = new Set(rewritten.paths)
    const inputs: string[] = []
    for (const path of paths) await this.#bundle(path, this.#plugin(paths, inputs))
    return { code: rewritten.code, inputs }
  }

  #plugin(paths: Set<string>, inputs: string[]): Plugin {
    return {
      name: 'wakepool',
      resolveId: { filter: { id: EXTERNAL }, handler: () => false },
      transform: {
        filter: { id: SCRIPT, code: MENTIONS_WAKEPOOL },
        handler: (source, file) => {
          const rewritten = rewrite(source, file, this.#root)
          for (const path of rewritten?.paths ?? []) paths.add(path)
          return rewritten && { code: rewritten.code, map: null }
        },
      },
      moduleParsed: ({ id }) => void (isAbsolute(id) && inputs.push(id)),
    }
  }

  async #bundle(path: string, plugin: Plugin): Promise<void> {
    const { plugins, transform } = this.#options
    const { output } = await build({
      platform: 'node',
      ...this.#options,
      input: { module: path },
      plugins: [plugin, plugins],
      transform: { ...transform, define: { ...DEFINE, ...transform?.define } },
      output: { entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' },
      write: false,
    })
    const folder = folderOf(path, this.#root)
    this.files.set(`${folder}/url.cjs`, URL_SOURCE)
    for (const file of output) {
      this.files.set(`${folder}/${file.fileName}`, file.type === 'chunk' ? file.code : file.source)
    }
  }
}
