module.exports = typeof require('node:path').basename(__dirname)
