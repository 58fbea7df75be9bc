// Correct code must not be able to tell the stand-ins from the real things. Each case runs on the
// real event loop and then in an exploration, and must give the same result.

import assert from 'node:assert/strict'
import { getEventListeners } from 'node:events'
import timers from 'node:timers'
import promises from 'node:timers/promises'
import { inspect, isDeepStrictEqual, promisify, types } from 'node:util'
import { test } from 'vitest'
import { explore } from 'wakepool/testing'
import { delay } from './helpers.js'

const captured = { clearTimeout, clearImmediate, Date }
class EarlierDate extends Date {}
const earlier = new Date(0)
const noop = () => {}

async function outcomeOf(call) {
  try {
    await call()
    return 'no error'
  } catch (error) {
    return [error.constructor.name, error.name, error.code, error.message]
  }
}

const cases = {
  "a date's constructor and prototype": () =>
    [new Date(), new Date(5), earlier, structuredClone(earlier)].map((date) => [
      date.constructor === Date,
      Object.getPrototypeOf(date) === Date.prototype,
      [date instanceof Date, date instanceof captured.Date, date instanceof EarlierDate],
      [Reflect.ownKeys(date), types.isDate(date)],
    ]),
  'a subclass of Date'() {
    class Later extends Date {}
    const date = new Later()
    return [date.constructor === Later, new Date() instanceof Later, +date <= Later.now()]
  },
  'dates compared and shown': () => [
    isDeepStrictEqual(new Date(0), earlier),
    inspect(new Date(0)),
    Number.isNaN(+new Date(undefined)),
    typeof Date(0),
    [String(Date), Object.keys(Date), Date.UTC(2000), Date.parse('2000')],
  ],
  'the names, lengths and properties of functions': () =>
    [
      ...[Date, Date.now, Math.random, performance.now, AbortSignal.timeout, Temporal.Now.instant],
      ...[process.hrtime, process.hrtime.bigint, process.nextTick, queueMicrotask],
      ...[setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate],
      ...[promises.setTimeout, promises.setInterval, promises.scheduler.wait],
    ].map((fn) => [fn.name, fn.length, Object.keys(fn), 'prototype' in fn, fn.toString()]),
  'functions that are one and the same': () => [
    setTimeout === timers.setTimeout,
    promisify(setTimeout) === promises.setTimeout,
    promisify(setImmediate) === timers.promises.setImmediate,
  ],
  'where properties are defined': () => [
    Object.hasOwn(performance, 'now'),
    Object.keys(promises.scheduler),
    Object.keys(Temporal.Now),
    String(Temporal.Now),
  ],
  async 'all the clocks agree'() {
    const format = new Intl.DateTimeFormat('en', { year: 'numeric' })
    const year = String(new Date().getFullYear())
    const near = (one, other) => Math.abs(one - other) < 5000
    const [uptime, mark] = [process.uptime(), performance.mark('start')]
    await delay(20)
    const measures = [['start'], [{ start: 'start' }], [], [{ detail: 1 }]].map((args) =>
      performance.measure('wait', ...args),
    )
    performance.clearMarks()
    performance.clearMeasures()
    return [
      near(performance.timeOrigin + performance.now(), Date.now()),
      near(Temporal.Now.instant().epochMilliseconds, Date.now()),
      [format.format() === year, format.formatToParts()[0].value === year],
      [format.format === format.format, String(Temporal.Now.plainDateISO().year) === year],
      [process.uptime() - uptime > 0.015, mark.startTime < performance.now()],
      measures.map(({ duration }) => duration > 15),
    ]
  },
  async 'the handle of a timer'() {
    const state = (timer) => [timer.constructor.name, timer.hasRef(), timer._destroyed]
    const handles = [setTimeout(noop, 1), setInterval(noop, 1), setImmediate(noop)]
    const [timeout, interval] = handles
    const before = [handles.map(state), timeout._idleTimeout, interval._repeat]
    const id = +timeout
    await delay(10)
    const after = handles.map(state)
    clearInterval(interval)
    return [before, after, state(interval), id === (id | 0)]
  },
  async 'clearing by functions that were captured earlier'() {
    const fired = []
    captured.clearTimeout(setTimeout(() => fired.push('timeout'), 1))
    captured.clearTimeout(setInterval(() => fired.push('interval'), 1).unref())
    captured.clearImmediate(setImmediate(() => fired.push('immediate')))
    await delay(5)
    return fired
  },
  'errors for bad arguments': () =>
    Promise.all(
      [
        ...[() => setTimeout('code'), () => setInterval(), () => setImmediate(null)],
        ...[() => setTimeout(noop, 1n), () => AbortSignal.timeout(-1), () => process.hrtime(1)],
        ...[() => promises.setTimeout('1'), () => promises.setTimeout(1, 0, null)],
        ...[() => promises.setImmediate(0, { ref: 1 }), () => promises.setInterval('1').next()],
        ...[() => promises.scheduler.wait(1, { signal: 1 }), () => performance.mark()],
        () => promises.setTimeout(1, 0, { signal: AbortSignal.abort() }),
      ].map(outcomeOf),
    ),
  async 'a wait with a signal'() {
    const controller = new AbortController()
    const { signal } = controller
    const rejected = { then: (_, reject) => reject(new RangeError('own')) }
    const own = await outcomeOf(() => promises.setTimeout(1, rejected, { signal }))
    const left = getEventListeners(signal, 'abort').length
    signal.addEventListener('abort', (event) => event.stopImmediatePropagation())
    const waiting = outcomeOf(() => promises.setTimeout(1000, 0, { signal }))
    controller.abort()
    return [own, left, await waiting]
  },
}

test.each(Object.entries(cases))('%s', async (_, program) => {
  const real = await program()
  await explore(async () => assert.deepEqual(await program(), real), { runs: 3 })
})

test('a stand-in that a module kept is the one of the next exploration too', async () => {
  let kept
  const body = () => assert.deepEqual([Date, setTimeout], (kept ??= [Date, setTimeout]))
  await explore(body, { runs: 1 })
  await explore(body, { runs: 1 })
})
