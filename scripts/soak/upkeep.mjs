// What an operator does to a pool while it is in use.

function allow(error, ...codes) {
  if (!codes.some((code) => error.code === `ERR_WAKEPOOL_${code}`)) throw error
}

export const upkeep = {
  /** Once it resolves, every later call must find the new version. */
  async setup(life) {
    try {
      await life.pool.setup('configure', [2])
      life.version = 2
    } catch (error) {
      allow(error, life.closing && 'CLOSED', life.plan.deaths && 'WORKER_DIED')
    }
  },

  recycle: (life) => life.pool.recycle().catch((error) => allow(error, life.closing && 'CLOSED')),
}
