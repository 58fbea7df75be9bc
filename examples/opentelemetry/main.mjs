// Usage: node examples/opentelemetry/main.mjs
// Three requests at once, of which the last fails. Each gives one trace, with spans from the main
// thread and from a worker.

import { context, propagation } from '@opentelemetry/api'
import { ThreadPool } from 'wakepool'
import { inSpan, provider } from './tracing.mjs'

const pool = new ThreadPool({
  module: new URL('work.mjs', import.meta.url),
  threads: 2,
  concurrency: 2,
  // A span cannot cross threads, so its ids do, as they would in HTTP headers.
  context() {
    const carrier = {}
    propagation.inject(context.active(), carrier)
    return carrier
  },
  around: 'traced',
  teardown: 'flush',
})

const requests = { list: '[1, 2, 3]', record: '{ "id": 7 }', broken: '{ "id": ' }
await Promise.allSettled(
  Object.entries(requests).map(([name, text]) =>
    inSpan(`request ${name}`, () => pool.run('pack', [text])),
  ),
)

await pool.close()
await provider.shutdown()
