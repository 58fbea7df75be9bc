import assert from 'node:assert/strict'
import { expect, test } from 'vitest'
import { all, sleep, runAsync } from 'wakepool'
import { explore, replay } from 'wakepool/testing'
import { delay, inProcess, raceOf } from './helpers.js'
import { checkThenAct, lostUpdate } from './programs.mjs'

test('the message says what failed, when each event came, and how to replay it', async () => {
  const error = await raceOf(
    explore(async (sim) => {
      const reply = sim.io('reply').then(() => 'in time')
      if (!(await Promise.race([reply, delay(10)]))) throw new Error('too late')
    }),
  )
  expect(error).toMatchObject({ name: 'WakepoolError', cause: { message: 'too late' } })
  expect(error.trace).toEqual([{ label: 'setTimeout(10)', at: 10 }])
  expect(error.message).toBe(
    `Run ${error.runs} failed with Error: too late\n\n  10 ms  setTimeout(10)\n\n` +
      "Replay it with: await replay('v2:0=10', body)",
  )
})

test('runs counts the schedules up to the first that failed', async () => {
  const picks = []
  const body = (sim) => (picks.push(sim.choose(30)), assert.notEqual(picks.at(-1), 7))
  expect((await raceOf(explore(body, { seed: 3 }))).runs).toBe(picks.indexOf(7) + 1)
})

test('a seed repeats a search, and no seed does not', async () => {
  async function times(options) {
    const seen = []
    await explore((sim) => sim.io('io').then(() => seen.push(sim.now())), { runs: 50, ...options })
    return seen
  }
  expect(await times({ seed: 5 })).toEqual(await times({ seed: 5 }))
  expect(await times({ seed: 5 })).not.toEqual(await times({ seed: 6 }))
  expect(await times({})).not.toEqual(await times({}))
})

test('a schedule gives the same trace in another process', async () => {
  const { schedule, trace } = await raceOf(explore((sim) => checkThenAct(sim, false)))
  const late = 'v1:0=90,1=20,2=35,3=70,4=10'
  const other = await raceOf(replay(late, (sim) => lostUpdate(sim, false)))
  const printed = inProcess(`
    import { replay } from 'wakepool/testing'
    import { checkThenAct, lostUpdate } from './test/testing/programs.mjs'
    const traceOf = (schedule, program) => replay(schedule, program).catch((error) => error.trace)
    console.log(JSON.stringify([await traceOf('${schedule}', checkThenAct), await traceOf('${late}', lostUpdate)]))
  `)
  expect(JSON.parse(printed)).toEqual([trace, other.trace])
})

// Users store these strings. If one of these two tests fails, the change needs a new version.
test('a version 1 schedule means what it always has', async () => {
  const seen = []
  const child = (name) =>
    function* () {
      yield* sleep(5)
      seen.push(name)
    }
  async function body(sim) {
    const store = sim.wrap(new Map(), { ordered: true })
    await Promise.all([sim.io('a'), sim.io('b', { maxMs: 30 }), delay(30), sim.io('c')])
    seen.push(sim.choose(5), Math.random(), Math.random(), Date.now(), performance.now())
    await Promise.all([store.set('k', 1), store.get('k')])
    await runAsync(all([child('x'), child('y')]))
    throw seen
  }
  const error = await raceOf(replay('v1:0=30,1=99,2=7,3=2,5=3,6=12345,7=40,8=9,9=20,12=1', body))
  expect(error.trace.map(({ at, label }) => `${at} ${label}`)).toMatchInlineSnapshot(`
    [
      "7 c",
      "30 b",
      "30 setTimeout(30)",
      "30 a",
      "30 choose(5) gives 3",
      "70 Map.set #1 takes effect",
      "79 Map.get #2 takes effect",
      "79 Map.get #2 replies",
      "90 Map.set #1 replies",
      "95 sleep(5)",
      "95 sleep(5)",
      "95 of 2 ready tasks, number 2 is polled first",
    ]
  `)
  expect(error.cause).toMatchInlineSnapshot(`
    [
      3,
      0.27956543587857674,
      0.23193127139429248,
      1735689600030,
      1030,
      "y",
      "x",
    ]
  `)
})

test('a version 1 schedule treats long runs as it always has', async () => {
  const times = []
  async function body(sim) {
    for (let i = 0; i < 250; i++) await new Promise(setImmediate)
    times.push(sim.now())
    let done = false
    void sim.io('hurried').then(() => (done = true))
    while (!done) await new Promise(setImmediate)
    times.push(sim.now())
    await sim.io('late')
    times.push(sim.now())
    for (let i = 0; i < 25_000; i++) Date.now()
    times.push(sim.now())
  }
  await replay('v1:1=30;steps=2000', body)
  expect(times).toEqual([6, 7, 77, 79])
})

test('a schedule carries its limit on steps', async () => {
  const body = async () => {
    for (let i = 0; i < 20; i++) await delay(1)
  }
  const { schedule } = await raceOf(explore(body, { maxSteps: 19 }))
  expect(schedule).toBe('v2:;steps=19')
  expect((await raceOf(replay(schedule, body))).trace).toHaveLength(19)
  await explore(body, { maxSteps: 20 })
})

test.each([
  ['fails only once', (run) => run === 3],
  ['fails every other time', (run) => run % 2 === 0],
  ['fails from some run on', (run) => run > 3],
])('a body that %s is reported as not behaving the same twice', async (_, fails) => {
  let run = 0
  const error = await raceOf(explore((sim) => sim.io('io').then(() => assert(!fails(++run)))))
  expect(error.message).toMatch(/^The body does not behave the same twice/)
  expect(error.cause.code).toBe('ERR_ASSERTION')
})

test('so is one that always fails, but by other events', async () => {
  let run = 0
  const error = await raceOf(explore((sim) => sim.io(`io ${run++}`).then(() => assert.fail())))
  expect(error.message).toMatch(/^The body does not behave the same twice/)
})
