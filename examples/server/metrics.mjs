// The server's figures, in Prometheus's text format.

const QUANTILES = { p50: 0.5, p90: 0.9, p99: 0.99, max: 1 }
const OUTCOMES = ['completed', 'failed', 'cancelled', 'refused']

/** By status. */
const responses = new Map()

export function countResponse(status) {
  responses.set(status, (responses.get(status) ?? 0) + 1)
}

const metric = (name, type, samples) =>
  `# TYPE ${name} ${type}\n${samples.map(([labels, value]) => `${name}${labels} ${value}\n`).join('')}`

const seconds = (times) =>
  Object.entries(QUANTILES).map(([name, at]) => [`{quantile="${at}"}`, times[name] / 1000])

/** Utilization and the quantiles cover the time since the last scrape. */
export function scrape(pool) {
  const stats = pool.stats({ reset: true })
  const statuses = [...responses].map(([status, count]) => [`{status="${status}"}`, count])
  const outcomes = OUTCOMES.map((name) => [`{outcome="${name}"}`, stats[name]])
  return [
    metric('http_responses_total', 'counter', statuses),
    metric('pool_calls_total', 'counter', outcomes),
    metric('pool_restarts_total', 'counter', [['', stats.restarts]]),
    ...['threads', 'queued', 'running', 'utilization'].map((name) =>
      metric(`pool_${name}`, 'gauge', [['', stats[name]]]),
    ),
    metric('pool_wait_seconds', 'summary', seconds(stats.wait)),
    metric('pool_run_seconds', 'summary', seconds(stats.run)),
  ].join('')
}
