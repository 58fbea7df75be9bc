import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { inProcess, root } from './helpers.js'

test("import 'wakepool' loads none of the testing code", () => {
  const printed = inProcess(`
    import { readFileSync } from 'node:fs'
    import { createRequire } from 'node:module'
    const { cache } = createRequire(process.cwd() + '/')
    const loaded = () =>
      Object.keys(cache).some((file) => file.endsWith('.js') && /explorerFire\\(/.test(readFileSync(file, 'utf8')))
    await import('wakepool')
    const before = loaded()
    await import('wakepool/testing')
    console.log(before, loaded())
  `)
  expect(printed).toBe('false true')
})

test('it needs no other package', () => {
  const folder = mkdtempSync(join(tmpdir(), 'wakepool-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const name of ['dist', 'native'])
    cpSync(join(root, name), join(folder, name), { recursive: true })
  const printed = inProcess(`
    import { createRequire } from 'node:module'
    const { explore } = createRequire(${JSON.stringify(join(folder, 'main.js'))})('./dist/testing.js')
    console.log((await explore(() => new Promise(setImmediate))).runs)
  `)
  expect(printed).toBe('1000')
})

test('it works under node:test, unhandled rejections and named imports included', () => {
  const printed = inProcess(`
    import assert from 'node:assert/strict'
    import { test } from 'node:test'
    import { setTimeout } from 'node:timers/promises'
    import { explore } from 'wakepool/testing'
    const race = { code: 'ERR_WAKEPOOL_RACE' }
    const explode = () => assert.fail()
    test('passes', { timeout: 30_000 }, () => explore(() => setTimeout(3_600_000)))
    test('throws', () => assert.rejects(explore((sim) => sim.io('io').then(explode)), race))
    test('rejects', () => assert.rejects(explore(() => (Promise.reject(1), setTimeout(1))), race))
    test('ticks', () => assert.rejects(explore(() => (process.nextTick(explode), setTimeout(1))), race))
    test('is real again', () => setTimeout(1))
  `)
  expect(printed).toMatch(/pass 5\b/)
})

test('another thread can explore during an exploration', () => {
  const printed = inProcess(`
    import { ThreadPool } from 'wakepool'
    import { explore } from 'wakepool/testing'
    const pool = new ThreadPool(1)
    await pool.ready()
    function inner() {
      const require = process.getBuiltinModule('node:module').createRequire(process.cwd() + '/')
      return require('wakepool/testing').explore((sim) => sim.io('io'), { runs: 3 })
    }
    let result
    await explore(() => void (result = pool.runSync(inner)), { runs: 1 })
    console.log(JSON.stringify(result))
  `)
  expect(JSON.parse(printed)).toEqual({ runs: 3, exhausted: false })
})

test('it works in a vm context, where Jest loads it', () => {
  const printed = inProcess(`
    import { readFileSync } from 'node:fs'
    import { createRequire } from 'node:module'
    import { dirname } from 'node:path'
    import vm from 'node:vm'
    const builtIn = vm.runInNewContext('Object.getOwnPropertyNames(globalThis)')
    const fromNode = Object.getOwnPropertyNames(globalThis).filter((name) => !builtIn.includes(name))
    const sandbox = {}
    for (const name of fromNode) {
      Object.defineProperty(sandbox, name, { get: () => globalThis[name], configurable: true })
    }
    const parsingContext = vm.createContext(sandbox)
    const modules = new Map()
    const load = (file) => modules.getOrInsertComputed(file, () => {
      const [real, module] = [createRequire(file), { exports: {} }]
      const require = (id) => (id.startsWith('./') ? load(real.resolve(id)) : real(id))
      const names = ['exports', 'require', 'module', '__filename', '__dirname']
      const run = vm.compileFunction(readFileSync(file, 'utf8'), names, { parsingContext })
      run(module.exports, Object.assign(require, real), module, file, dirname(file))
      return module.exports
    })
    const { explore } = load(process.cwd() + '/dist/testing.js')
    const year = () => vm.runInContext('new Date().getUTCFullYear()', parsingContext)
    for (let i = 0; i < 2; i++) await explore(() => console.log(String(year())), { runs: 1 })
    console.log(year() === new Date().getUTCFullYear())
  `)
  expect(printed.split(/\s+/)).toEqual(['2025', '2025', 'true'])
})
