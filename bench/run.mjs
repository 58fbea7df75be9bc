// Runs the suites beside this file. Each is a folder with rows.mjs, the list of its rows, and
// measure.mjs, which takes a row, a library and a scale, and prints `{ cost, cpu }` as JSON.

import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { chart } from './chart.mjs'
import { median } from './median.mjs'
import { round } from './round.mjs'
import { markdown, NAME_WIDTH, textHeader, textLine } from './table.mjs'

const USAGE = `Usage: npm run bench -- [SUITE | ROW | SUITE/ROW]... [options]
  --list         name the rows
  --rounds N     fresh processes for each library (3)
  --ours         measure wakepool alone
  --scale N      compare wakepool's cost an item at N times the size with its usual cost
  --beside DIR   compare wakepool with another built checkout's, in alternate rounds
  --json FILE    save the results
  --from FILE    read saved results instead of measuring
  --markdown     print the docs' table: chosen rows, and all that wakepool loses
  --chart FILE   draw those rows' ratios as SVG`

const HERE = import.meta.dirname
const FIRST_SUITES = ['parallel', 'pool', 'shared-map', 'tasks']

/** This many peers go on to the second round, if they are this near to the best. Then one does. */
const CONTENDERS = 2
const NEAR = 1.4

const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    help: { type: 'boolean', short: 'h' },
    list: { type: 'boolean' },
    rounds: { type: 'string', default: '3' },
    ours: { type: 'boolean' },
    scale: { type: 'string' },
    beside: { type: 'string' },
    json: { type: 'string' },
    from: { type: 'string' },
    markdown: { type: 'boolean' },
    chart: { type: 'string' },
  },
})

function refuse(reason) {
  console.error(`${reason}\n${USAGE}`)
  process.exit(2)
}

function count(option) {
  if (!/^[1-9]\d*$/.test(options[option])) refuse(`--${option} takes a whole number above 0.`)
  return Number(options[option])
}

async function allRows(folder = HERE) {
  const listOf = (suite) => join(folder, suite, 'rows.mjs')
  const rows = []
  for (const suite of new Set([...FIRST_SUITES, ...readdirSync(folder)])) {
    if (!existsSync(listOf(suite))) continue
    const { default: own } = await import(pathToFileURL(listOf(suite)))
    rows.push(...own.map((row) => ({ ...row, suite, name: `${suite}/${row.id}` })))
  }
  return rows
}

function select(rows) {
  const answers = (row, word) => [row.suite, row.id, row.name].includes(word)
  const unknown = wanted.find((word) => !rows.some((row) => answers(row, word)))
  if (unknown !== undefined) refuse(`No suite or row is named "${unknown}".`)
  return rows.filter((row) => wanted.length === 0 || wanted.some((word) => answers(row, word)))
}

async function sample(row, entrants) {
  const figures = await round(row, entrants)
  entrants.forEach((one, index) => one.samples.push(figures[index]))
}

const entrant = (library, scale = 1, folder = HERE) => ({ library, scale, folder, samples: [] })

function summarise({ library, samples }) {
  const medians = Object.keys(samples[0]).map((key) => [key, median(samples.map((s) => s[key]))])
  return { library, ...Object.fromEntries(medians), costs: samples.map(({ cost }) => cost) }
}

const byCost = (a, b) => summarise(a).cost - summarise(b).cost

/** The entrants that go on to the next round. */
function nearBest(entrants, most) {
  const sorted = entrants.toSorted(byCost)
  const near = (one) => summarise(one).cost <= summarise(sorted[0]).cost * NEAR
  return sorted.filter((one, index) => index === 0 || near(one)).slice(0, most)
}

/** `peers` are the row's yardstick. Its `limit` and the best of its `others` are only shown beside that. */
async function measure(row, { rounds, scale }) {
  const ours = scale ? [entrant('wakepool'), entrant('wakepool', scale)] : [entrant('wakepool')]
  const enter = (names = []) => (options.ours || scale ? [] : names.map((name) => entrant(name)))
  const [peers, others] = [enter(row.peers), enter(row.others)]
  const limits = enter(row.limit ? [row.limit] : [])
  let [contenders, shown] = [peers, others]
  for (let index = 0; index < rounds; index++) {
    await sample(row, [...ours, ...contenders, ...shown, ...limits])
    contenders = nearBest(contenders, index === 0 ? CONTENDERS : 1)
    shown = nearBest(shown, 1)
  }
  const [usual, scaled] = ours.map(summarise)
  const [best] = contenders.map(summarise)
  const [other] = shown.map(summarise)
  const ratio = best && best.cost / usual.cost
  const all = [...peers, ...others].map(summarise)
  return {
    ...row,
    ours: usual,
    scaled,
    best,
    other,
    limit: limits.map(summarise)[0],
    ratio,
    peers: all,
  }
}

function otherBench() {
  if (options.scale || options.chart) refuse('--beside goes with neither --scale nor --chart.')
  // npm runs scripts from the package's root. INIT_CWD is where the command was typed.
  const root = resolve(process.env.INIT_CWD ?? '', options.beside)
  const missing = ['bench', 'dist'].find((name) => !existsSync(join(root, name)))
  if (missing) refuse(`--beside takes a built checkout, and ${root} has no ${missing} folder.`)
  return join(root, 'bench')
}

async function inBoth(rows, folder) {
  const titles = new Map((await allRows(folder)).map((row) => [row.name, row.title]))
  const both = rows.filter((row) => titles.has(row.name))
  if (both.length === 0) refuse(`${folder} has none of those rows.`)
  return both.map((row) => ({ ...row, theirs: { title: titles.get(row.name) } }))
}

/** Each checkout is timed by its own benchmark. They take turns to go first, as speed drifts. */
async function measureBeside(row, { rounds, beside }) {
  const pair = [entrant('wakepool'), entrant('wakepool', 1, beside)]
  for (let index = 0; index < rounds; index++)
    await sample(row, index % 2 ? pair.toReversed() : pair)
  const [ours, theirs] = pair.map(summarise)
  return { ...row, ours, theirs: { ...row.theirs, ...theirs } }
}

async function measureAll() {
  const report = {
    node: process.version,
    machine: `${cpus()[0]?.model}, cores: ${availableParallelism()}, ${process.platform}`,
    rounds: count('rounds'),
    scale: options.scale && count('scale'),
    beside: options.beside && otherBench(),
    results: [],
  }
  let rows = select(await allRows()).filter((row) => !report.scale || row.scales !== false)
  if (report.beside) rows = await inBoth(rows, report.beside)
  // Standard output is kept for the Markdown, if that is asked for.
  const show = options.markdown ? console.error : console.log
  show(textHeader(report))
  for (const row of rows) {
    try {
      report.results.push(await (report.beside ? measureBeside : measure)(row, report))
      show(textLine(report, report.results.at(-1)))
    } catch (error) {
      if (error.signal === 'SIGINT') throw error
      show(`${row.name} FAILED: ${error.message}`)
      process.exitCode = 1
    }
  }
  return report
}

function readSaved() {
  const report = JSON.parse(readFileSync(options.from, 'utf8'))
  report.results = select(report.results)
  const lines = report.results.map((result) => textLine(report, result))
  if (!options.markdown) console.log([textHeader(report), ...lines].join('\n'))
  return report
}

if (options.help) {
  console.log(USAGE)
} else if (options.list) {
  for (const row of select(await allRows())) console.log(row.name.padEnd(NAME_WIDTH), row.title)
} else {
  const report = options.from ? readSaved() : await measureAll()
  if (options.json) writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`)
  if (options.markdown) console.log(markdown(report))
  if (options.chart) writeFileSync(options.chart, chart(report))
}
