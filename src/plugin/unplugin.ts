// The plugin for the bundlers that take one.

import { dirname, resolve } from 'node:path'
import { createUnplugin } from 'unplugin'
import { EXTERNAL, type PluginOptions, WorkerModules } from './modules.js'
import { copyPackage, writeModules } from './output.js'
import { MENTIONS_WAKEPOOL, SCRIPT } from './rewrite.js'

export const unplugin = createUnplugin<PluginOptions | undefined, false>(
  (options = {}, { framework }) => {
    const modules = new WorkerModules(process.cwd(), options)
    let outDir: string

    // Not by `emitFile`, which would let webpack minify wakepool, and rename its classes.
    function write(folder: string): void {
      copyPackage(folder)
      writeModules(folder, modules.files)
    }

    return {
      name: 'wakepool',
      // ts-loader must not see the new imports, which have no types. Vite must not see the old URLs.
      enforce: framework === 'webpack' ? 'post' : 'pre',
      transform: {
        filter: { id: SCRIPT, code: MENTIONS_WAKEPOOL },
        async handler(source, file) {
          const result = await modules.transform(source, file)
          if (result === undefined) return undefined
          for (const path of result.inputs) this.addWatchFile(path)
          // With this file in its cache, webpack would not call the hook that bundles its modules.
          const context = this.getNativeBuildContext?.()
          if (context?.framework === 'webpack') context.loaderContext?.cacheable(false)
          return { code: result.code, map: null }
        },
      },
      writeBundle: () => write(outDir),

      esbuild: {
        config(config) {
          const folder = config.outdir ?? (config.outfile && dirname(config.outfile))
          if (!folder) throw new TypeError("wakepool's plugin needs esbuild's outdir or outfile")
          outDir = resolve(config.absWorkingDir ?? '', folder)
          config.external = [...(config.external ?? []), 'wakepool', '@wakepool/*']
        },
      },
      vite: {
        apply: 'build',
        applyToEnvironment: ({ config }) => config.consumer === 'server',
        resolveId: { filter: { id: EXTERNAL }, handler: () => false },
        writeBundle: ({ dir }) => write(dir!),
      },
      webpack(compiler) {
        new compiler.webpack.ExternalsPlugin('node-commonjs', EXTERNAL).apply(compiler)
        compiler.hooks.emit.tap('wakepool', (compilation: { getPath(path: string): string }) => {
          outDir = compilation.getPath(compiler.outputPath)
        })
      },
    }
  },
)
