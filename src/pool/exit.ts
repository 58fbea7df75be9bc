// Output that is still on its way when the process exits gets written, under one listener.

interface Pool {
  catchUp(): unknown
}

const open = new Set<Pool>()
const catchUpAll = (): void => open.forEach((pool) => pool.catchUp())

export function catchUpAtExit(pool: Pool): void {
  if (open.add(pool).size === 1) process.on('exit', catchUpAll)
}

export function forgetAtExit(pool: Pool): void {
  if (open.delete(pool) && open.size === 0) process.off('exit', catchUpAll)
}
