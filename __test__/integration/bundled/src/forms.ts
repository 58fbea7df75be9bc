import { Actor } from 'wakepool'

// module: new URL('./absent.ts', import.meta.url)
const text = "é module: new URL('./absent.ts', import.meta.url)".slice(2)
const module = new URL(
  // TypeScript's name for nested.ts.
  './nested.js',
  import.meta.url,
)

const actor = new Actor({ module, name: 'Nested' })
Promise.all([actor.run('use'), actor.run('legacy'), text]).then((results) =>
  console.log(JSON.stringify(results)),
)
