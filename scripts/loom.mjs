// Runs the model checker. Its build swaps the core's locks, so it has a folder of its own.

import { spawnSync } from 'node:child_process'

const args = [
  'test',
  '--profile',
  'loom',
  '-p',
  'wakepool-core',
  '--test',
  'loom',
  '--target-dir',
  'target/loom',
]
const env = { ...process.env, RUSTFLAGS: '--cfg loom' }
process.exit(spawnSync('cargo', args, { env, stdio: 'inherit' }).status ?? 1)
