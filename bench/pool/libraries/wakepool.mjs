import { Actor, all, move, runAsync, ThreadPool } from 'wakepool'

export function open({ threads, moving, actor, options }) {
  const module = new URL(moving ? import.meta.url : '../work.mjs', import.meta.url)
  const pool = actor
    ? new Actor({ module, name: 'Service' })
    : new ThreadPool({ module, threads, ...options })
  return {
    handle: pool,
    another: () => open({}),
    ready: () => pool.ready(),
    stats: () => pool.stats?.(),
    run: (name, value) => pool.run(name, [value]),
    runSync: (name, value) => pool.runSync(name, [value]),
    runMoving: (name, value, transfer) => pool.run(name, [value], { transfer }),
    runWithSignal: (name, value, signal) => pool.run(name, [value], { signal }),
    runWith: (name, value, callOptions) => pool.run(name, [value], callOptions),
    async runAsTasks(name, values) {
      const tasks = []
      for (const value of values) tasks.push(pool.task(name, [value]))
      return (await runAsync(all(tasks))).value
    },
    map: (name, values) => pool.map(name, values),
    stream: (name, value) => pool.stream(name, [value]),
  }
}

export const echoMoving = (bytes) => move(bytes, [bytes.buffer])
