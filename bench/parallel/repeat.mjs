/** Does the job for about `ms`. A job that works in place has its input put back, off the clock. */
export async function repeat(job, run, ms) {
  let [elapsed, cpu, items, result] = [0, 0, 0]
  do {
    job.reset?.()
    const [before, start] = [process.cpuUsage(), performance.now()]
    result = await run()
    elapsed += performance.now() - start
    const { user, system } = process.cpuUsage(before)
    cpu += user + system
    items += job.items
  } while (elapsed < ms)
  const cost = (elapsed * 1e3) / items
  return { cost, cpu: cpu / items, result: job.output?.slice() ?? result }
}
