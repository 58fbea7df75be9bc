// The plugin as a loader, for Next.js: Turbopack takes no plugins. The worker modules go in the
// project's own `node_modules`, from where Next.js traces them like any external package.

import { isAbsolute, relative } from 'node:path'
import { type PluginOptions, WorkerModules } from './modules.js'
import { writeModules } from './output.js'

interface LoaderContext {
  resourcePath: string
  getOptions(): { root: string; options: PluginOptions }
  addDependency(path: string): void
}

export default async function loader(this: LoaderContext, source: string): Promise<string> {
  const { root, options } = this.getOptions()
  const modules = new WorkerModules(root, options)
  const result = await modules.transform(source, this.resourcePath)
  if (result === undefined) return source
  const fromRoot = relative(root, this.resourcePath)
  if (fromRoot.startsWith('..') || isAbsolute(fromRoot)) {
    throw new Error(`This file is outside ${root}. Set turbopack.root to a folder that holds it.`)
  }
  writeModules(root, modules.files)
  for (const path of result.inputs) this.addDependency(path)
  return result.code
}
