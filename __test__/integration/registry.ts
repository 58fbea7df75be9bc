import { readFileSync } from 'node:fs'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { basename } from 'node:path'
import { run } from './shell.ts'

export async function manifestOf(tarball: string) {
  return JSON.parse(await run('.', 'tar', ['-xzOf', tarball, 'package/package.json']))
}

export async function filesOf(tarball: string) {
  const listing = await run('.', 'tar', ['-tzf', tarball])
  return listing.split('\n').map((path) => path.replace('package/', ''))
}

/** A read-only npm registry on loopback that holds just these tarballs. */
export async function serve(tarballs: string[]) {
  const pages = new Map<string, string | Buffer>()
  const requests: string[] = []
  const server = createServer((request, response) => {
    const name = request.url!.slice(1)
    requests.push(name)
    response.writeHead(pages.has(name) ? 200 : 404).end(pages.get(name))
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const url = `http://127.0.0.1:${server.address().port}/`

  for (const path of tarballs) {
    const manifest = await manifestOf(path)
    const { name, version } = manifest
    const versions = { [version]: { ...manifest, dist: { tarball: url + basename(path) } } }
    pages.set(name, JSON.stringify({ name, 'dist-tags': { latest: version }, versions }))
    pages.set(basename(path), readFileSync(path))
  }
  return { url, requests, close: () => server.close() }
}
