// `goal` is fast-check's cost divided by wakepool's. `program` names one of those that the tests use.

const peers = ['fast-check']

// Two of the tests' programs are left out, since fast-check's scheduler cannot express them: one needs
// a clock, and the other two replies in one turn.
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
  ...each('find', 'Runs to the first failure', { unit: 'runs', fails: true }),
  {
    id: 'short-search',
    title: 'One schedule, in a search of only ten',
    program: 'checkThenAct',
    peers,
    unit: 'µs',
    runs: 10,
  },
  {
    id: 'report',
    title: 'From the start of a search to its report of a race',
    program: 'checkThenAct',
    peers,
    unit: 'µs',
    fails: true,
  },
]
