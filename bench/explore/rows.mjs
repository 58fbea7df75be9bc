// `goal` is fast-check's cost divided by wakepool's. `program` names one of those that the tests use.

const peers = ['fast-check']

// The seventh program is about how long a request takes, and fast-check's scheduler has no clock.
const PROGRAMS = {
  checkThenAct: 'check-then-act',
  lostUpdate: 'a lost update',
  cacheFilledTwice: 'a cache filled twice',
  lateReplyLeaks: 'a late reply that leaks',
  wakeUpLost: 'a lost wake-up',
  oppositeLocks: 'locks in opposite orders',
}

const each = (prefix, title, rest) =>
  Object.entries(PROGRAMS).map(([program, name]) => ({
    id: `${prefix}-${program}`,
    title: `${title}: ${name}`,
    program,
    peers,
    ...rest,
  }))

export default [
  ...each('schedule', 'One schedule', { unit: 'µs', goal: 2 }),
  ...each('find', 'Runs to the first failure', { unit: 'runs' }),
]
