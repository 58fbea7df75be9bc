import { glob, readFile } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import { type PluginOptions, WorkerModules } from './modules.js'
import { writeModules } from './output.js'
import { MENTIONS_WAKEPOOL, MODULES } from './rewrite.js'

const LOADER = join(__dirname, 'loader.js')
const SCRIPTS = '*.{js,jsx,mjs,ts,tsx,mts}'
const COMPILING_PHASES = ['phase-production-build', 'phase-development-server']

/** The parts of Next.js's configuration that matter here. */
interface NextConfig {
  outputFileTracingRoot?: string
  serverExternalPackages?: string[]
  turbopack?: { root?: string; rules?: Record<string, unknown> }
}

/** Turbopack lists each folder once a build, so it cannot find a file that a loader has just made. */
async function bundleAhead(root: string, options: PluginOptions): Promise<void> {
  const modules = new WorkerModules(root, { ...options, logLevel: 'silent' })
  const exclude = (path: string): boolean => basename(path) === 'node_modules'
  for await (const name of glob(`**/${SCRIPTS}`, { cwd: root, exclude })) {
    const file = join(root, name)
    try {
      const source = await readFile(file, 'utf8')
      if (MENTIONS_WAKEPOOL.test(source)) await modules.transform(source, file)
    } catch {
      // The app may not use this file. If it does, the loader meets the same error, and reports it.
    }
  }
  writeModules(root, modules.files)
}

/** Wraps a Next.js configuration, outside any other wrapper. `given` must be plain JSON. */
export function next<Config extends object>(
  config: Config,
  given: PluginOptions = {},
): (phase: string) => Promise<Config> {
  const { outputFileTracingRoot, serverExternalPackages = [], turbopack }: NextConfig = config
  const root = resolve(turbopack?.root ?? outputFileTracingRoot ?? '')
  const options = { external: serverExternalPackages, ...given }
  const rule = {
    condition: { all: ['node', { not: 'foreign' }, { content: MENTIONS_WAKEPOOL }] },
    loaders: [{ loader: LOADER, options: { root, options } }],
  }
  const rules = { ...turbopack?.rules, [SCRIPTS]: [rule, turbopack?.rules?.[SCRIPTS] ?? []].flat() }
  return async (phase) => {
    if (COMPILING_PHASES.includes(phase)) await bundleAhead(root, options)
    return {
      ...config,
      serverExternalPackages: [...serverExternalPackages, 'wakepool', MODULES],
      turbopack: { ...turbopack, rules },
    }
  }
}
