import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['{test,__test__}/**/*.test.ts'],
    testTimeout: 200_000,
    execArgv: ['--expose-gc'],
    server: { deps: { external: [/\/dist\//, /\/native\//] } },
  },
})
