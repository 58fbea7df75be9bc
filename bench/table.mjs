// A report as text for a terminal, or as Markdown.

import { published } from './published.mjs'

export const NAME_WIDTH = 33

/** How much an item's cost may grow with the size of the work. */
const MAX_GROWTH = 1.5

const figure = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 })
const percent = (share) => `${(share * 100).toFixed(1)}%`
const verdict = (target, met) => `${target} ${met ? 'met' : 'MISSED'}`
const cost = (one, unit) => (one ? `${figure(one.cost)} ${unit}` : '')
const cpu = (one) => (one?.cpu ? `${figure(one.cpu)} µs` : '')
const growth = ({ ours, scaled }) => scaled.cost / ours.cost

export const times = (ratio) => `${figure(ratio)}×`

const reaches = (ratio, target) => (ratio && target ? verdict(times(target), ratio >= target) : '')

/** In a row against a plain loop, the best peer's own speed-up over that loop. */
export const otherRatio = ({ best, other }) => best.cost / other.cost

const otherPeer = (row) => (row.other ? `${row.other.library} ${times(otherRatio(row))}` : '')

const limit = (row) => (row.limit ? times(row.best.cost / row.limit.cost) : '')

function goal({ ours, ratio, goal, goalShare }) {
  if (!goalShare) return reaches(ratio, goal)
  return `${verdict(`${goalShare * 100}%`, ours.share >= goalShare)} (${percent(ours.share)})`
}

/** A column is its heading, its width as text, and its cell. */
function columns({ scale, beside }) {
  const ours = [
    ['wakepool', 10, (r) => cost(r.ours, r.unit)],
    ['CPU', 10, (r) => cpu(r.ours)],
  ]
  if (beside) {
    return [
      ...ours,
      ['There', 10, (r) => cost(r.theirs, r.unit)],
      ['CPU', 10, (r) => cpu(r.theirs)],
      ['There ÷ here', 12, (r) => times(r.theirs.cost / r.ours.cost)],
      ['', 0, (r) => (r.theirs.title === r.title ? '' : `Its row: ${r.theirs.title}`)],
    ]
  }
  if (scale) {
    return [
      ...ours,
      [`At ${scale}× size`, 12, (r) => cost(r.scaled, r.unit)],
      ['CPU', 10, (r) => cpu(r.scaled)],
      ['Growth', 7, (r) => times(growth(r))],
      ['At most', 0, (r) => verdict(times(MAX_GROWTH), growth(r) <= MAX_GROWTH)],
    ]
  }
  return [
    ...ours,
    ['Against', 15, (r) => r.best?.library ?? ''],
    ['Its cost', 10, (r) => cost(r.best, r.unit)],
    ['CPU', 10, (r) => cpu(r.best)],
    ['Ratio', 7, (r) => (r.ratio ? times(r.ratio) : '')],
    ['Best peer', 19, otherPeer],
    ['Two loops', 9, limit],
    ['Must', 13, (r) => reaches(r.ratio, r.must)],
    ['Goal', 0, goal],
  ]
}

export const conditions = ({ node, machine, rounds }) =>
  `Node ${node}, ${machine}. ${rounds === 1 ? 'One round' : `Medians of ${rounds} rounds`}.`

export function textHeader(report) {
  const headings = columns(report).map(([heading, width]) => heading.padEnd(width))
  return `${conditions(report)}\n${['Row'.padEnd(NAME_WIDTH), ...headings].join(' ')}`
}

export function textLine(report, result) {
  const cells = columns(report).map(([, width, cell]) => cell(result).padEnd(width))
  return [result.name.padEnd(NAME_WIDTH), ...cells].join(' ').trimEnd()
}

/** A variant's name without its settings. */
const plainName = ({ library }) => (library === 'loop' ? 'one thread' : library.split(':')[0])

const cpuRatio = ({ ours, best, unit }) =>
  best?.cpu && ['µs', 'ms'].includes(unit) ? times(best.cpu / ours.cpu) : ''

const FOR_USERS = [
  ['wakepool', 0, (r) => cost(r.ours, r.unit)],
  ['Against', 0, (r) => (r.best ? plainName(r.best) : '')],
  ['Its cost', 0, (r) => cost(r.best, r.unit)],
  ['Ratio', 0, (r) => (r.ratio ? times(r.ratio) : '')],
  ['CPU ratio', 0, cpuRatio],
  ['Two loops', 0, limit],
  ['Best other pool', 0, (r) => (r.other ? `${plainName(r.other)}, ${times(otherRatio(r))}` : '')],
]

export function markdown(report) {
  const comparesItself = report.scale || report.beside
  const own = comparesItself ? columns(report).slice(0, -1) : FOR_USERS
  const all = [['Work', 0, (r) => r.title], ...own]
  const rows = [
    all.map(([heading]) => heading),
    all.map(() => '---'),
    ...published(report.results).map((result) => all.map(([, , cell]) => cell(result))),
  ]
  return [conditions(report), '', ...rows.map((cells) => `| ${cells.join(' | ')} |`)].join('\n')
}
