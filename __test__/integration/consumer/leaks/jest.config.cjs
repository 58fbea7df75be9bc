module.exports = { testRegex: '\\.leaks\\.cjs$', testTimeout: 60_000 }
