import { defineConfig } from 'vitest/config'

// These tests install packages and need redis-server, so `npm test` leaves them out.
export default defineConfig({
  cacheDir: '../../node_modules/.vite',
  test: {
    include: ['*.spec.ts'],
    globalSetup: 'setup.ts',
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
})
