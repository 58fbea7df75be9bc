import { expect, test } from 'vitest'
import { node } from './helpers.js'

test('each request is one trace, across the caller and a worker', async () => {
  const { code, lines, errors } = await node(['examples/opentelemetry/main.mjs']).ended
  expect({ code, errors }).toEqual({ code: 0, errors: '' })

  const spans = lines.map((line) => JSON.parse(line))
  const traces = [...Map.groupBy(spans, ({ traceId }) => traceId).values()].map((trace) => {
    const nameOf = (id) => trace.find(({ spanId }) => spanId === id)?.name ?? 'nothing'
    const describe = ({ name, threadId, parentId, error }) =>
      `${name} on ${threadId === 0 ? 'main' : 'a worker'}, under ${nameOf(parentId)}${error ? ', failed' : ''}`
    return trace.map(describe).sort()
  })

  const succeeded = (request) => [
    'compress on a worker, under pack',
    'minify on a worker, under pack',
    `pack on a worker, under ${request}`,
    `${request} on main, under nothing`,
  ]
  expect(traces.sort()).toEqual([
    succeeded('request list'),
    succeeded('request record'),
    [
      'minify on a worker, under pack, failed',
      'pack on a worker, under request broken, failed',
      'request broken on main, under nothing, failed',
    ],
  ])
})
