import { crc32, deflateSync } from 'node:zlib'

const SIGNATURE = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1')
/** Eight bits a channel, RGB, deflated, with the standard filters, and not interlaced. */
const FORMAT = Buffer.of(8, 2, 0, 0, 0)
const UNFILTERED = Buffer.of(0)

function uint32(number) {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32BE(number)
  return bytes
}

function chunk(type, ...parts) {
  const body = Buffer.concat([Buffer.from(type), ...parts])
  return Buffer.concat([uint32(body.length - type.length), body, uint32(crc32(body))])
}

/** A PNG file of these rows, in which each pixel is a byte each of red, green and blue. */
export function encodePng(rows) {
  const pixels = Buffer.concat(rows.flatMap((row) => [UNFILTERED, Buffer.from(row)]))
  return Buffer.concat([
    SIGNATURE,
    chunk('IHDR', uint32(rows[0].length / 3), uint32(rows.length), FORMAT),
    chunk('IDAT', deflateSync(pixels)),
    chunk('IEND'),
  ])
}
