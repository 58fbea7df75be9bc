// The values that travel. Each maker takes the scale.

import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parse } from './work.mjs'

const MODULES = fileURLToPath(new URL('../../node_modules', import.meta.url))
const CITIES = ['Lisbon', 'São Paulo', 'Amsterdam', 'Kraków', 'San Francisco']
const PHRASES = ['Привет, мир', 'こんにちは世界', 'Γειά σου κόσμε', 'مرحبا بالعالم', 'done ✅ 🎉']

export const list = (length, make) => Array.from({ length }, (_, index) => make(index))

export const record = (i) => ({
  id: i,
  name: `user ${i}`,
  email: `user${i}@example.com`,
  active: i % 3 === 0,
  score: i * 1.37,
  createdAt: 1.7e12 + i * 1000,
  tags: ['reader', `group-${i % 7}`],
})

const customer = (i) => ({
  ...record(i),
  address: { street: `${i} Station Road`, city: CITIES[i % 5], zip: `${10_000 + i * 7}` },
})

class Particle {
  constructor(i) {
    this.label = `particle ${i}`
    this.x = i / 3
    this.y = -i / 7
    this.mass = i
  }
}

export const records = (scale) => list(1000 * scale, customer)
export const maps = (scale) => new Map(list(1000 * scale, (i) => [`key ${i}`, { hits: i }]))
export const dates = (scale) => list(1000 * scale, (i) => new Date(1.7e12 + i * 60_000))
export const instances = (scale) => list(1000 * scale, (i) => new Particle(i))
export const unicode = (scale) => list(1000 * scale, (i) => `${i}: ${PHRASES[i % 5].repeat(3)}`)
export const numbers = (scale) => list(100_000 * scale, (i) => Math.sin(i) * 1000)
export const bytes = (scale) => new Uint8Array(2 ** 20 * scale).map((_, i) => i * 31)

/** Source code, all Latin-1. */
export const latin1 = (scale) =>
  Buffer.alloc(64_000 * scale, readFileSync(join(MODULES, 'acorn/dist/acorn.js'))).toString(
    'latin1',
  )

/** Source code with a few characters outside Latin-1, which make V8 hold all of it as UTF-16. */
export const string = (scale) => structuredClone(latin1(scale).replaceAll('// The ', '// ➜ A '))

export function tree(scale) {
  const source = readFileSync(join(MODULES, 'workerpool/src/Pool.js'), 'utf8')
  return list(scale, () => parse(source))
}

export const scripts = () =>
  ['workerpool/src', 'piscina/dist', 'synckit/lib'].flatMap((folder) =>
    readdirSync(join(MODULES, folder))
      .filter((name) => name.endsWith('.js'))
      .map((name) => readFileSync(join(MODULES, folder, name), 'utf8')),
  )

export const readmes = () =>
  readdirSync(MODULES)
    .map((name) => join(MODULES, name, 'README.md'))
    .filter((path) => existsSync(path))
    .slice(0, 40)
    .map((path) => readFileSync(path, 'utf8'))
