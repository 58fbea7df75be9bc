export * from './absent.mjs'
