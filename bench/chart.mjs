// The ratios as an SVG bar chart. The axis is logarithmic, so that a loss shows as plainly as a win.

import { published } from './published.mjs'
import { conditions, otherRatio, times } from './table.mjs'

const PLOT = 420
const CHARACTER = 6.5
const LINE = 20
const TOP = 80
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500]
const [INK, FAINT, WIN, LOSS] = ['#1f2328', '#656d76', '#1a7fb8', '#d1571a']

const HEADINGS = {
  parallel: 'Speed-up over one thread',
  pool: 'Against the best other pool',
  'shared-map': 'SharedMap',
  tasks: 'Against Effect or Effection',
  explore: 'Against fast-check',
  core: 'Against textbook Rust',
}

const escape = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)
const text = (x, y, words, attributes = '') =>
  `<text x="${x}" y="${y}" ${attributes}>${escape(words)}</text>`

export function chart(report) {
  const rows = published(report.results).filter((row) => row.ratio && !row.againstItself)
  if (rows.length === 0) throw new Error('A chart needs at least one row measured against a peer')
  const ratios = rows.flatMap((row) => (row.other ? [row.ratio, otherRatio(row)] : [row.ratio]))
  const [low, high] = [Math.min(0.8, ...ratios), Math.max(2, ...ratios)]
  const labels = 16 + Math.ceil(CHARACTER * Math.max(28, ...rows.map((row) => row.title.length)))
  const width = labels + PLOT
  const span = PLOT - 80
  const xOf = (ratio) =>
    labels + 12 + Math.round((span * Math.log(ratio / low)) / Math.log(high / low))
  const lines = rows.flatMap((row, index) =>
    row.suite === rows[index - 1]?.suite
      ? [row]
      : [{ heading: HEADINGS[row.suite] ?? row.suite }, row],
  )
  const bottom = TOP + lines.length * LINE
  const height = bottom + 32

  const grid = TICKS.filter((tick) => tick >= low && tick <= high).flatMap((tick) => [
    `<path d="M${xOf(tick)} ${TOP - 4}V${bottom}" stroke="${tick === 1 ? FAINT : '#e4e8ec'}"/>`,
    text(xOf(tick), TOP - 10, times(tick), `text-anchor="middle" fill="${FAINT}"`),
  ])
  const bars = lines.flatMap((line, index) => {
    const { heading, title, ratio } = line
    const y = TOP + index * LINE
    if (heading) return text(labels, y + 15, heading, 'text-anchor="end" font-weight="bold"')
    const [left, right] = [xOf(Math.min(1, ratio)), xOf(Math.max(1, ratio))]
    const fill = `fill="${ratio < 1 ? LOSS : WIN}"`
    const peer = line.other ? [xOf(otherRatio(line))] : []
    return [
      text(labels, y + 14, title, 'text-anchor="end"'),
      `<rect x="${left}" y="${y + 3}" width="${Math.max(1, right - left)}" height="14" ${fill}/>`,
      ...peer.map((x) => `<circle cx="${x}" cy="${y + 10}" r="3" fill="#fff" stroke="${INK}"/>`),
      text(Math.max(right, ...peer) + 6, y + 14, times(ratio), `font-weight="bold" ${fill}`),
    ]
  })
  const title = 'wakepool against one thread, and against other libraries'
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="${INK}">`,
    `<title>${title}</title>`,
    // Its own background keeps it readable on a page of any colour.
    `<rect width="${width}" height="${height}" rx="8" fill="#fff"/>`,
    text(16, 26, title, 'font-size="16" font-weight="bold"'),
    text(
      16,
      46,
      'Above 1×, wakepool wins. A dot is the best other pool. The axis is logarithmic.',
      `fill="${FAINT}"`,
    ),
    ...grid,
    ...bars,
    text(16, height - 12, conditions(report), `fill="${FAINT}"`),
    '</svg>\n',
  ].join('\n')
}
