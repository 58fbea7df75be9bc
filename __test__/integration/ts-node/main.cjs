const { Actor, ThreadPool } = require('wakepool')

async function main(module) {
  const pool = new ThreadPool({ module })
  const actor = new Actor({ module, name: 'Palette' })
  const onOwner = require(module).green()
  console.log(onOwner, await pool.run('green'), pool.runSync('green'), await actor.run('green'))
}

main(`./${process.argv[2]}`)
