// An actor runs one piece of code at a time, but another call may run while one is at an `await`.
// So two withdrawals of 70 from 100 can both pass the check. There are two ways to mend that.

import { Actor } from 'wakepool'

const module = new URL('account.mjs', import.meta.url)

/** Approves two requests together, which is the worst order, or a lone one after a second. */
function approver() {
  let requests = 0
  let approve
  const approval = new Promise((resolve) => (approve = resolve))
  return () => {
    if (++requests === 2) approve()
    else setTimeout(approve, 1000).unref()
    return approval
  }
}

async function withdrawTwice(label, method, options) {
  const account = new Actor({ module, name: 'Account', args: [100], ...options })
  const main = { approve: approver() }
  const withdraw = () => account.run(method, [70], { main })
  const outcomes = await Promise.all([withdraw(), withdraw()])
  console.log(`${label}: ${outcomes.join(', ')}, balance ${await account.run('balance')}`)
  await account.close()
}

await withdrawTwice('Reentrant', 'withdraw')
await withdrawTwice('Checking again', 'withdrawCheckingAgain')
await withdrawTwice('One call at a time', 'withdraw', { concurrency: 1 })
