import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['{test,__test__}/**/*.test.ts'],
    // Many tests wait for a thread or a timer, so one file more than there are CPUs keeps them busy.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    testTimeout: 200_000,
    hookTimeout: 200_000,
    execArgv: ['--expose-gc'],
    server: { deps: { external: [/\/dist\//, /\/native\//] } },
  },
})
