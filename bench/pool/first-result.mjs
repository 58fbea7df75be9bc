// Prints the milliseconds from importing a library to its first result. It imports nothing else,
// since a built-in module that was already loaded would come free.

const [library, settings] = process.argv.slice(2)
const cpuBefore = process.cpuUsage()
const start = process.hrtime.bigint()
const { open } = await import(`./libraries/${library}.mjs`)
const result = await open(JSON.parse(settings)).run('increment', 1)
const cost = Number(process.hrtime.bigint() - start) / 1e6
const { user, system } = process.cpuUsage(cpuBefore)
if (result !== 2) throw new Error(`The result was ${result}`)
process.stdout.write(JSON.stringify({ cost, cpu: user + system }), () => process.exit())
