// `wakepool/plugin`. It needs the packages `unplugin` and `rolldown`. See docs/bundlers.md.

import type { EsbuildPlugin, VitePlugin, WebpackPluginInstance } from 'unplugin'
import type { PluginOptions } from './modules.js'
import { next } from './next.js'
import { unplugin } from './unplugin.js'

export type { PluginOptions }

/** Bundles an app's worker modules, and ships them and wakepool's own files with the app. */
export const wakepool: {
  esbuild(options?: PluginOptions): EsbuildPlugin
  vite(options?: PluginOptions): VitePlugin
  webpack(options?: PluginOptions): WebpackPluginInstance
  next: typeof next
} = { esbuild: unplugin.esbuild, vite: unplugin.vite, webpack: unplugin.webpack, next }
