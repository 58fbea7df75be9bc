// Fails if a Linux binary needs a newer glibc than Node does: node scripts/check-glibc.mjs FILE

import { execFileSync } from 'node:child_process'

/** Node 26 needs glibc 2.28. */
const NODE_NEEDS = 28

const [file] = process.argv.slice(2)
const versions = execFileSync('readelf', ['--version-info', '--wide', file], { encoding: 'utf8' })
const minors = Array.from(versions.matchAll(/GLIBC_2\.(\d+)/g), ([, minor]) => Number(minor))
if (minors.length === 0) throw new Error(`${file} does not link against glibc`)

const needed = Math.max(...minors)
console.log(`${file} needs glibc 2.${needed}, and Node 2.${NODE_NEEDS}`)
process.exitCode = needed > NODE_NEEDS ? 1 : 0
