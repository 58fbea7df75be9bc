module.exports = { rootDir: '..', testRegex: 'jest/.*\\.test\\.[cm]js$', testTimeout: 60_000 }
