// Usage: npm start [-- FOLDER]
// Renders a picture or, given a folder, the Markdown files in it.

console.log()
await (process.argv.length > 2 ? import('./markdown/main.mjs') : import('./raytrace/main.mjs'))
