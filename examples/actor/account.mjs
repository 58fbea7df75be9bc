// The actor's module. Each withdrawal checks the balance, waits for approval, and subtracts.

import { currentCall } from 'wakepool'

export class Account {
  #balance

  constructor(balance) {
    this.#balance = balance
  }

  balance() {
    return this.#balance
  }

  /** Wrong on a reentrant actor: another call can spend the money during the `await`. */
  async withdraw(amount) {
    if (amount > this.#balance) return 'refused'
    await currentCall().main('approve')
    this.#balance -= amount
    return 'paid'
  }

  async withdrawCheckingAgain(amount) {
    if (amount > this.#balance) return 'refused'
    await currentCall().main('approve')
    if (amount > this.#balance) return 'refused'
    this.#balance -= amount
    return 'paid'
  }
}
