import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { crc32, inflateSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { HEIGHT, renderRow, WIDTH } from '../../examples/raytrace/scene.mjs'
import { node } from './helpers.js'

/** A temporary folder, and a way to run what `npm start` runs as if it were typed there. */
function sandbox() {
  const root = mkdtempSync(join(tmpdir(), 'wakepool-test-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const env = { ...process.env, TMPDIR: root, TEMP: root, INIT_CWD: root }
  return { root, run: (...args) => node(['examples/start.mjs', ...args], { env }).ended }
}

/** A PNG file's chunks by type, each checked against its CRC. */
function chunksOf(png) {
  expect(png.toString('hex', 0, 8)).toBe('89504e470d0a1a0a')
  const chunks = {}
  for (let at = 8; at < png.length;) {
    const end = at + 8 + png.readUInt32BE(at)
    expect(png.readUInt32BE(end)).toBe(crc32(png.subarray(at + 4, end)))
    chunks[png.toString('latin1', at + 4, at + 8)] = png.subarray(at + 8, end)
    at = end + 4
  }
  return chunks
}

test('it shows progress and both times, and writes the picture as a PNG', async () => {
  const { code, errors, lines } = await sandbox().run()
  expect({ code, errors }).toEqual({ code: 0, errors: '' })
  const progress = [90, 180, 270, 360, 450].map((done) => `${done} of 450 rows`)
  expect(lines.filter(Boolean)).toEqual([
    'Ray-tracing 800 × 450 pixels, twice',
    ...progress,
    expect.stringMatching(/^One thread: \d+ ms$/),
    ...progress,
    expect.stringMatching(/^The pool, start-up included: \d+ ms$/),
    expect.stringMatching(/^The same picture at \d+\.\d× the speed, on \d+ cores?$/),
    expect.stringMatching(/^Wrote .*picture\.png$/),
  ])

  const chunks = chunksOf(readFileSync(lines.at(-1).replace('Wrote ', '')))
  expect(Object.keys(chunks)).toEqual(['IHDR', 'IDAT', 'IEND'])
  expect([chunks.IHDR.readUInt32BE(0), chunks.IHDR.readUInt32BE(4)]).toEqual([WIDTH, HEIGHT])
  const pixels = inflateSync(chunks.IDAT)
  const stride = 1 + WIDTH * 3
  expect(pixels.length).toBe(stride * HEIGHT)
  for (const y of [0, HEIGHT / 2, HEIGHT - 1]) {
    expect([...pixels.subarray(y * stride, (y + 1) * stride)]).toEqual([0, ...renderRow(y)])
  }
  // The top left is blue sky.
  expect(pixels[3]).toBeGreaterThan(pixels[1])
}, 60_000)

test('given a folder, it renders the Markdown there instead', async () => {
  const { root, run } = sandbox()
  mkdirSync(join(root, 'notes'))
  writeFileSync(join(root, 'notes/a.md'), '# A')
  const { code, lines } = await run('notes')
  const output = lines.at(-1).match(/^Wrote 1 .* to (.+)/)[1]
  expect(readFileSync(join(output, 'a.md.html'), 'utf8')).toContain('<h1>A</h1>')
  expect(code).toBe(0)
})
