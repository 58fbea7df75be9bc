import { ThreadPool } from 'wakepool'
import { use } from '../src/use'

export const dynamic = 'force-dynamic'

const pool = new ThreadPool({ module: new URL('../src/work.ts', import.meta.url), threads: 1 })

export async function GET() {
  return new Response(await use(pool))
}
