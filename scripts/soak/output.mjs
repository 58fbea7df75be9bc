// Checks what a pool's threads write to stdout and to a file. Each line is a call's id.

import assert from 'node:assert/strict'
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const idsIn = (text) => String(text).split('\n').slice(0, -1).map(Number)

/** Takes the place of stdout until it is disposed of. */
export class Output {
  #folder = mkdtempDisposableSync(join(tmpdir(), 'wakepool-soak-'))
  #logged = new Set()
  #appended = []
  file = join(this.#folder.path, 'lines')

  constructor() {
    writeFileSync(this.file, '')
    process.stdout.write = (text, ...rest) => {
      for (const id of idsIn(text)) {
        assert(!this.#logged.has(id), `The output of call ${id} came twice`)
        this.#logged.add(id)
      }
      if (typeof rest.at(-1) === 'function') process.nextTick(rest.at(-1))
      return true
    }
  }

  expectInFile(id) {
    this.#appended.push(id)
  }

  checkLogged(id) {
    assert(this.#logged.has(id), `Call ${id} settled without its output`)
  }

  /** Holds once every thread has ended in order. */
  checkFile() {
    const written = new Set(idsIn(readFileSync(this.file)))
    const lost = this.#appended.filter((id) => !written.has(id))
    assert.deepEqual(lost, [], 'Threads ended before their writes did')
  }

  [Symbol.dispose]() {
    delete process.stdout.write
    this.#folder.remove()
  }
}
