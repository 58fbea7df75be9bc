// Finds the worker modules that a source file names, and points it at their bundles.

import { createHash } from 'node:crypto'
import { extname, parse, relative } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { type ESTree, parseSync, Visitor } from 'rolldown/utils'

/** The generated package that holds an app's worker modules. The scope is wakepool's own. */
export const MODULES = '@wakepool/modules'
export const SCRIPT = /\.[cm]?[jt]sx?$/
/** A quick test that spares most files the parser. */
export const MENTIONS_WAKEPOOL = /['"]wakepool['"]/

/** A worker module's folder in {@link MODULES}. It depends only on its path from `root`. */
export function folderOf(path: string, root: string): string {
  const fromProject = relative(root, path).replaceAll('\\', '/')
  const hash = createHash('sha256').update(fromProject).digest('hex').slice(0, 8)
  return `${parse(path).name.replace(/\W/g, '_')}-${hash}`
}

const isNamed = (node: ESTree.Node, name: string): boolean =>
  node.type === 'Identifier' ? node.name === name : node.type === 'Literal' && node.value === name

/** The first argument of `new URL('./script.ts', import.meta.url)`, if `node` is that. */
function scriptUrlIn(node: ESTree.Node): string | undefined {
  if (node.type !== 'NewExpression' || !isNamed(node.callee, 'URL')) return undefined
  const [url, base] = node.arguments
  if (url?.type !== 'Literal' || typeof url.value !== 'string') return undefined
  const isOwnUrl =
    base?.type === 'MemberExpression' &&
    base.object.type === 'MetaProperty' &&
    isNamed(base.property, 'url')
  return isOwnUrl && SCRIPT.test(url.value) && !URL.canParse(url.value) ? url.value : undefined
}

/** The script URLs that are given the name `module`, in a file that imports wakepool. */
function findModules(code: string, file: string): { start: number; end: number; url: string }[] {
  const { program, module } = parseSync(file, code, extname(file) === '.js' ? { lang: 'jsx' } : {})
  if (!module.staticImports.some(({ moduleRequest }) => moduleRequest.value === 'wakepool'))
    return []
  const found: ReturnType<typeof findModules> = []
  function consider(name: ESTree.Node, value: ESTree.Node | null): void {
    if (value === null || !isNamed(name, 'module')) return
    const url = scriptUrlIn(value)
    if (url !== undefined) found.push({ start: value.start, end: value.end, url })
  }
  new Visitor({
    Property: ({ key, value }) => consider(key, value),
    VariableDeclarator: ({ id, init }) => consider(id, init),
  }).visit(program)
  return found
}

/**
 * Replaces each worker module's URL with an import from {@link MODULES}. Node resolves that at run
 * time, so it works from any chunk in any format. No other code moves, so source maps stay right.
 */
export function rewrite(
  source: string,
  file: string,
  root: string,
): { code: string; paths: string[] } | undefined {
  const found = findModules(source, file)
  if (found.length === 0) return undefined
  let code = source
  const paths: string[] = []
  // From the last, so that the earlier offsets hold.
  for (const { start, end, url } of found.toSorted((a, b) => b.start - a.start)) {
    const path = fileURLToPath(new URL(url, pathToFileURL(file)))
    const name = `__wakepool${paths.push(path)}`
    const blank = source.slice(start, end).replace(/./g, ' ')
    const padded = name + blank.replace(new RegExp(`^ {0,${name.length}}`), '')
    code = code.slice(0, start) + padded + code.slice(end)
    code += `\nimport ${name} from '${MODULES}/${folderOf(path, root)}/url.cjs'`
  }
  return { code, paths }
}
